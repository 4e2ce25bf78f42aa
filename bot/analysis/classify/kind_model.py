"""The trained model of kinds, and what it sees of a change: a network with one hidden layer, run in plain Python.

Its file is one line of JSON (names and the small layers), then one byte for each feature and hidden unit.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import count, pairwise
from math import ceil, exp, sqrt
from operator import mul
from pathlib import Path

import msgspec

from bot.analysis.classify.file_roles import role
from bot.config.digest_yml import Kind
from bot.domain.change import FileChange
from bot.text.lexicon import DATA

Features = dict[str, set[str]]

MODEL_FILE = DATA / "kinds.model"
ZERO = 128
"""The byte that stands for a weight of nothing."""
_UNIT = 1 << 48
"""The hidden layer is summed in whole numbers, of which this is 1."""
# The training rows are cut to these sizes, and so the time for one change is bounded.
BODY_LIMIT = 600
FILE_LIMIT = 30
NAMED_FILES = 6
_CODE = re.compile(r"`[^`]*`")
_VERSION = re.compile(r"\bv?\d+(?:\.\d+)+\S*")
_NUMBER = re.compile(r"\(#\d+\)")
_TOKEN = re.compile(r"[^\W\d]\w*(?:'t)?")
_WORD = re.compile(r"[a-z]{2,}")
_NOT_PROSE = re.compile(r"<!--(?s:.*?)(?:-->|\Z)|\[ \].*|https?://\S+|@\S+")


class Model:
    def __init__(self, path: Path) -> None:
        line, _, self._weights = path.read_bytes().partition(b"\n")
        header = msgspec.json.decode(line)
        self._scales: dict[str, float] = header["scales"]
        self._hidden_bias: list[float] = header["hidden_bias"]
        self._output: dict[Kind, tuple[float, list[float]]] = header["output"]
        self._lanes = struct.Struct(f"<{len(self._hidden_bias)}Q")
        """One number for each hidden unit, with room for any sum."""
        at = count(0, len(self._hidden_bias))
        self._starts = {group: dict(zip(names, at, strict=False)) for group, names in header["features"].items()}
        self._packed = cache(self._pack)

    def _pack(self, start: int) -> int:
        """A feature's weights in one integer, so that one addition sums them all."""
        lanes = bytearray(self._lanes.size)
        lanes[::8] = self._weights[start : start + len(self._hidden_bias)]
        return int.from_bytes(lanes, "little")

    def probabilities(self, features: Features) -> dict[Kind, float]:
        packed = zero = 0
        for group, names in features.items():
            if known := [start for start in map(self._starts[group].get, names) if start is not None]:
                factor = round(_UNIT * self._scales[group] / sqrt(len(names)))
                packed += factor * sum(map(self._packed, known))
                zero += factor * ZERO * len(known)
        sums = self._lanes.unpack(packed.to_bytes(self._lanes.size, "little"))
        hidden = [bias + (total - zero) / _UNIT for bias, total in zip(self._hidden_bias, sums, strict=True)]
        hidden = [value if value > 0 else 0.0 for value in hidden]
        scores = {kind: bias + sum(map(mul, row, hidden)) for kind, (bias, row) in self._output.items()}
        top = max(scores.values())
        odds = {kind: exp(score - top) for kind, score in scores.items()}
        total = sum(odds.values())
        return {kind: value / total for kind, value in odds.items()}


@cache
def shipped_model() -> Model:
    return Model(MODEL_FILE)


def features(title: str, body: str, files: Sequence[FileChange]) -> Features:
    """Features by group. The model gives each group the same say, however many features it holds."""
    prose = _NOT_PROSE.sub("", body[: 4 * BODY_LIMIT])[:BODY_LIMIT]
    return {"body": set(_WORD.findall(prose.lower())), **features_without_body(title, tuple(sample_of(files)))}


@lru_cache(1 << 6)
def features_without_body(title: str, sample: Sequence[FileChange]) -> Features:
    """The model of importance asks next, and mostly about the same title and files."""
    text = _CODE.sub(" _code ", _NUMBER.sub("", title))
    words = list(map(str.lower, _TOKEN.findall(_VERSION.sub(" _version ", text) if "." in text else text)))
    lines: dict[str, tuple[int, int]] = {}
    for file in sample:
        added, deleted = lines.get(name := role(file.path), (0, 0))
        lines[name] = added + file.added, deleted + file.deleted
    largest = sorted(sample, key=lambda file: file.added + file.deleted, reverse=True)[:NAMED_FILES]
    return {
        "title": {*words, *[f"{word[:5]}-" for word in words if len(word) > 3], *_WORD.findall(title.lower())},
        "pairs": set(map(" ".join, pairwise([*words, "$"]))),
        "lead": set(_lead(words, lines)),
        "paths": {word for file in largest for word in _words_of_path(file.path[-200:])},
        "shape": set(_shape(sample, lines)),
    }


def sample_of(files: Sequence[FileChange]) -> Sequence[FileChange]:
    return files[:: ceil(len(files) / FILE_LIMIT) or 1]


def _lead(words: list[str], lines: dict[str, tuple[int, int]]) -> Iterator[str]:
    first = words[0] if words else ""
    yield first
    yield f"{first[:4]}-"
    yield f"-{first[-3:]}"
    yield " ".join(words[:2]) + "."
    yield f"{first[:6]}:{_growth(*lines['code']) if 'code' in lines else 'no code'}"
    yield f"{first[:6]}:{_size(sum(lines.get('code', ()))) // 3}{'test' in lines}"
    yield f"#{_size(len(words))}"


def _shape(files: Sequence[FileChange], lines: dict[str, tuple[int, int]]) -> Iterator[str]:
    yield f"roles {' '.join(sorted(lines))}"
    if not files:
        return
    code = [file for file in files if role(file.path) == "code"]
    yield f"most {max(lines, key=lambda name: sum(lines[name]))} {'code' in lines}"
    yield f"files {_size(len(files))}"
    yield f"code files {_size(len(code))} {'test' in lines}"
    yield f"new {min(3, sum(file.added > 25 and not file.deleted for file in code))}"
    yield f"gone {min(3, sum(file.deleted > 10 and not file.added for file in code))}"
    yield f"even {3 * sum(file.added == file.deleted for file in files) // len(files)} {_size(len(files)) // 2}"
    for name, (added, deleted) in lines.items():
        yield f"{name} {_growth(added, deleted)} {'code' in lines}"
        yield f"{name} +{_size(added)}"
    if code:
        added, deleted = lines["code"]
        yield f"code -{_size(deleted)}"
        yield f"code {_size(added + deleted) // 2} {_growth(added, deleted)}"
        yield f"code {_growth(added, deleted)} test {_growth(*lines['test']) if 'test' in lines else ''}"
        yield f"code {_size(added) // 2} test {_size(lines.get('test', (0, 0))[0]) // 2} {'docs' in lines}"


@lru_cache(1 << 12)
def _words_of_path(path: str) -> tuple[str, ...]:
    path = path.lower()
    return *_WORD.findall(path), f"/{path.rpartition('/')[2]}", f"{path.partition('/')[0]}/"


def _size(count: int) -> int:
    return min(count.bit_length(), 11)


def _growth(added: int, deleted: int) -> str:
    if not added or not deleted or added == deleted:
        return f"{min(added, 1)}{min(deleted, 1)}"
    return str(8 * added // (added + deleted))

"""How much a change matters, and to whom: a linear model, learned from release notes by training/importance.py."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from math import exp, fsum
from typing import Any

from bot.analysis.classify.file_roles import is_notes_file, role
from bot.analysis.classify.kind_model import Features, features_without_body, sample_of
from bot.analysis.classify.kinds import Verdict
from bot.analysis.rank.quotations import measurement
from bot.domain.change import Change, FileChange
from bot.groups import grouped
from bot.text.lexicon import DATA, read_model, read_table
from bot.text.titles import Title

MODEL_FILE = DATA / "importance.json"
_LONGEST_TITLE = 200
_IMPORTED_LINES = 10_000
"""So much is seldom written by hand, and counts as a usual size."""
_ORDINARY_FILE = FileChange("main.c", 40, 10)
_WORD = re.compile(r"[a-z]+")
_STARTING = re.compile("add(?:ed|ing)?|build|enable|introduce|provide|publish|release|ship|support|upload")
_SHIPPED = frozenset(("delivery", "platform"))
_BACKSTAGE = frozenset(("testing", "linting", "prose", "automation"))
_SIGNS = {
    "names code": re.compile(r"`"),
    "names a flag": re.compile(r"(?<![\w-])--\w"),
    "names a private symbol": re.compile(r"(?<!\w)_[a-zA-Z]"),
    "names a file": re.compile(r"\w\.(?:py|sh|ya?ml|toml|txt|md|json|go|rs|cmake)\b"),
    "names a version": re.compile(r"\d\.\d"),
    "cites a number": re.compile(r"#\d"),
}


def rating(features: Features) -> tuple[float, bool]:
    """Its importance, and whether users get something from it, and not only contributors."""
    model = read_model(MODEL_FILE)
    return estimate(model["importance"], features), estimate(model["for_users"], features) > 0.5


def estimate(weights: Mapping[str, Any], features: Features) -> float:
    # A set's order differs between runs, and an exact sum does not depend on it.
    found = (map(weights["groups"][group].get, names) for group, names in features.items())
    score = fsum(filter(None, chain.from_iterable(found)))
    return 1 / (1 + exp(-weights["bias"] - score))


def importance_features(change: Change, title: Title, verdict: Verdict, authored: Sequence[FileChange]) -> Features:
    """It sees little of the description: git keeps none for many projects, where GitHub has a long one."""
    text = title.text[:_LONGEST_TITLE]
    files = [file for file in sample_of(authored) if not is_notes_file(file.path)]
    if not change.files:
        # Files that could not be read say nothing against a change.
        files = [_ORDINARY_FILE]
    lines = sum(file.added + file.deleted for file in authored or files)
    if lines >= _IMPORTED_LINES:
        files = [FileChange(file.path, _ORDINARY_FILE.added, _ORDINARY_FILE.deleted) for file in files]
        lines = _ORDINARY_FILE.added + _ORDINARY_FILE.deleted
    tags = set(_WORD.findall(" ".join((*title.tags, *title.declared)).lower()))
    words = _WORD.findall(text.lower())
    first_word = words[0] if words else ""
    topics = {topic for word in _topics().keys() & {*words, *tags} for topic in _topics()[word]}
    marks = {
        "breaking": title.breaking,
        "closes an issue": any(issue.repository == change.repository for issue in change.closes),
        "measured": measurement(change),
        "kind is estimated": verdict.is_estimate,
        **{name: pattern.search(text) for name, pattern in _SIGNS.items()},
    }
    signs = topics | {name for name, holds in marks.items() if holds}
    if _STARTING.fullmatch(first_word):
        signs |= {f"starts {topic}" for topic in topics}
        # Building wheels for a new platform is news, where testing them or mending their job is not.
        if topics.isdisjoint(_BACKSTAGE) and (shipped := sorted(topics & _SHIPPED)):
            signs |= {"ships", f"ships {' and '.join(shipped)}"}
    has_code = any(role(file.path) == "code" for file in files)
    return features_without_body(text, tuple(files)) | {
        "tags": tags,
        "size": {f"over {bits}" for bits in range(lines.bit_length())},
        "signs": {verdict.kind, f"{verdict.kind} {has_code=}", f"{verdict.kind} {first_word}", *signs},
        "signs by kind": {f"{verdict.kind} {sign}" for sign in signs},
    }


@cache
def _topics() -> dict[str, list[str]]:
    """By word."""
    return grouped((word, topic) for topic, words in read_table("importance_topics").items() for word in words.split())

"""The author's own prose in a description, without the template around it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from msgspec import Struct

from bot.text.lexicon import may_mention, wording
from bot.text.markdown_blocks import CODE_SPAN, Block, plain_line, read_blocks

MAX_READ = 12_000
MAX_LINES = 400
_SHORT_LINE = 45
_UNWRAPPED_LINE = 100

_BREAKING = r"(?:list of )?(?:breaking[ -]changes?(?:\(s\))?|backwards?[ -]incompatible changes?)"
_RELEASE_NOTE = (
    r"(?:(?:proposed|suggested) )?(?:release[ -]?notes?|change ?log(?: entry| entries)?)(?: \([^()]{1,150}\))?"
)
_BREAKING_HEADING = re.compile(rf"\W*(?:{_BREAKING}|breaking)\W*", re.I)
_RELEASE_NOTE_HEADING = re.compile(rf"\W*{_RELEASE_NOTE}\W*", re.I)
_is_boilerplate = lru_cache(1 << 8)(wording("boilerplate_heading").search)
_LABEL = re.compile(
    rf"(?:\*\*)?(?:(?:[⚠💥🚨❗]\ufe0f?|:warning:) ?(?:\*\*)?)?"
    rf"(?P<name>{_BREAKING}|{_RELEASE_NOTE}|breaking|summary|description|motivation|rationale|background|context"
    r"|problem|solution|why|reason|root cause|changes|modifications?|result|test plan|testing|tested|tests?)"
    r"(?:\*\*)?:(?:\*\*)?(?:\s+|$)",
    re.I,
)
_BOLD_HEADING = re.compile(r"\*\*(?P<name>[^*]{1,120})\*\*:?$")
_TRAILER = wording("trailers")
_REFERENCE_LINE = re.compile(
    r"(?:(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see(?: also)?|relate[sd](?: to)?|part of|issue|bug):? )?"
    r"(?:[\w./-]{0,100}#\d+|https?://\S+)",
    re.I,
)
_CHECKBOX = re.compile(r"(?:[-*+] ?)?\[(?P<tick> ?[xX]? ?)\](?!\()")
_BREAKING_BOX = re.compile(
    r"\W*(?:this (?:pr |change )?(?:is|introduces|contains) (?:a )?)?breaking change(?!s? (?:are|is|have|has)\b)", re.I
)
_TEMPLATE_LEFTOVER = wording("template_leftover")
_DENIAL = wording("nothing_to_declare")
_BREAKING_COMMIT = re.compile(r"[a-zA-Z]{2,12}(?:\([^()]{1,60}\))?!: +(?P<text>.+)")
_SENTENCE_END = re.compile(
    rf"{CODE_SPAN}|(?P<gap>(?:(?<=[.!?])|(?<=[.!?][\"”)]))(?<!\b[eE]\.g\.)(?<!\b[iI]\.e\.)(?<!\b(?:vs|cf|eg|ie)\.)"
    r"(?<!\betc\.)(?<!\bincl\.)(?<!\bapprox\.)(?<!\.\.)\s+(?=[^a-z\s])|(?<=。))"
)
_ID = r"(?<![a-z0-9])(?:(?:CVE|RUSTSEC|PYSEC|GO)-(?:19|20)\d\d-\d{2,7}|GHSA(?:-[0-9a-z]{4}){3})(?![a-z0-9])"
_ADVISORY = re.compile(_ID, re.I)
_NAMED_ADVISORY = re.compile(
    rf"(?:\b(?:for|of|against|and|to (?:fix|address|resolve)) |[(\[](?:fixes )?)?(?:https?://\S{{1,200}}/)?`?{_ID}`?[)\]]?[:,]?",
    re.I,
)
_POSSIBLE_END = re.compile(r"[.!?。](?:[\"”)]?\s|(?<=。))")


class Passage(Struct, frozen=True):
    """A paragraph or a list's entry, on one line."""

    heading: str
    """The heading or the label, such as `Motivation:`, that it stands under."""
    text: str
    in_list: bool


class Description:
    def __init__(self, body: str) -> None:
        self._blocks = list(read_blocks("\n".join(body[:MAX_READ].removeprefix("\ufeff").splitlines()[:MAX_LINES])))
        self._written = [each for each in _passages(self._blocks) if not _is_boilerplate(each.heading)]
        self.passages = tuple(passage for passage in self._written if not _TEMPLATE_LEFTOVER.match(passage.text))

    @cached_property
    def sentences(self) -> tuple[str, ...]:
        return tuple(sentence for passage in self.passages for sentence in sentences(passage.text))

    @property
    def release_notes(self) -> tuple[str, ...]:
        fenced = [block for block in self._blocks if block.language.startswith(("release-note", "changelog"))]
        notes = [passage.text for block in fenced for passage in _passages(read_blocks(block.text))]
        notes += [passage.text for passage in self.passages if _RELEASE_NOTE_HEADING.fullmatch(passage.heading)]
        return tuple(filter(_says_something, (note.removeprefix("Notes: ") for note in notes)))

    @property
    def breaking(self) -> tuple[str, ...]:
        """What the author declared breaking, in their words. A section that opens with "None" may go on to say why."""
        declared = []
        denied: dict[str, bool] = {}
        for passage in self._written:
            if commit := _BREAKING_COMMIT.match(passage.text):
                declared.append(commit["text"])
            elif _BREAKING_HEADING.fullmatch(passage.heading):
                is_denial = bool(_DENIAL.match(passage.text)) and not passage.text.lower().startswith("yes")
                if not denied.setdefault(passage.heading, is_denial) and _says_something(passage.text):
                    declared.append(passage.text)
        return tuple(dict.fromkeys(declared))

    @property
    def is_breaking(self) -> bool:
        """Whether they declared anything breaking, if only by ticking a box."""
        boxes = filter(None, (_CHECKBOX.match(block.text) for block in self._blocks if block.kind == "paragraph"))
        ticked = (box for box in boxes if box["tick"].strip())
        return bool(self.breaking) or any(_BREAKING_BOX.match(box.string, box.end()) for box in ticked)


read_description = lru_cache(64)(Description)


def advisories_in(text: str) -> tuple[str, ...]:
    """Their ids, each once. A CVE, the best known, comes first."""
    found = _ADVISORY.findall(text) if may_mention(text, "cve-", "ghsa-", "sec-", "go-") else ()
    return tuple(sorted(dict.fromkeys(found), key=lambda id_: not id_.upper().startswith("CVE")))


def without_advisories(text: str) -> str:
    if not _ADVISORY.search(text):
        return text
    return " ".join(_NAMED_ADVISORY.sub(" ", text).split()).lstrip(" :,/-–").rstrip(" :,/-–.")


def sentences(text: str) -> Iterator[str]:
    """The sentences of plain text, in which each line is a passage."""
    for line in text.split("\n"):
        start = 0
        for found in _SENTENCE_END.finditer(line) if _POSSIBLE_END.search(line) else ():
            if found["gap"] is not None:
                yield line[start : found.start()]
                start = found.end()
        if line[start:]:
            yield line[start:]


def _passages(blocks: Iterable[Block]) -> Iterator[Passage]:
    section = ""
    for block in blocks:
        if block.kind == "heading":
            section = plain_line(block.text).rstrip(":")
        if block.kind != "paragraph" or _CHECKBOX.match(block.text):
            continue
        heading = section
        for text in _unwrapped(block.text):
            if label := _LABEL.match(text) or (not block.list_depth and _BOLD_HEADING.match(text)):
                heading = plain_line(label["name"]).rstrip(":")
                text = text[label.end() :]
                if not text:
                    section = heading
            if text := plain_line(text):
                yield Passage(heading, text, block.list_depth > 0)


def _unwrapped(paragraph: str) -> Iterator[str]:
    """Joins the lines that were wrapped, and keeps apart those that the author broke. Trailers are dropped."""
    runs: list[list[str]] = []
    for line in map(str.strip, paragraph.split("\n")):
        if runs and _continues(runs[-1][-1], line):
            runs[-1].append(line)
        else:
            runs.append([line])
    return (" ".join(run) for run in runs if not (_TRAILER.match(run[0]) or _CHECKBOX.match(run[0])))


def _continues(previous: str, line: str) -> bool:
    if _TRAILER.match(line) or _BOLD_HEADING.match(previous) or _LABEL.fullmatch(previous):
        return False
    if not line.lstrip("*")[:1].isupper():
        return True
    if _LABEL.match(line) or _TRAILER.match(previous) or _REFERENCE_LINE.fullmatch(previous):
        return False
    if " " in line and _REFERENCE_LINE.match(line):
        return False
    return len(previous) + len(line.partition(" ")[0]) > _SHORT_LINE and len(previous) < _UNWRAPPED_LINE


def _says_something(text: str) -> bool:
    return not (_DENIAL.match(text) or _TEMPLATE_LEFTOVER.match(text) or _REFERENCE_LINE.fullmatch(text.rstrip(".")))

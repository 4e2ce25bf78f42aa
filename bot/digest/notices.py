"""Ties changelog lines to changes, and finds what someone should know before upgrading."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bot.digest import lexicon
from bot.digest.change import Change
from bot.digest.changelog import find_changelog, plain_entry, split_entry
from bot.digest.files import role
from bot.digest.memo import remembered
from bot.digest.model import Entry, Notice

_COMMON_WORD = 12
_UPGRADE_HEADING = re.compile(
    r"(?<!non-)breaking|incompatib|^remov|^deprecated$|major changes|upgrad(?:e|ing) notes", re.I
)
_PLATFORM = (
    r"(?:python|node(?:\.?js)?|go|rust|java|jdk|ruby|php|cuda|cudnn|rocm|macos|ios|android|gcc|clang|cmake|numpy)"
)
_REQUIREMENT = (
    r"\b(?:drop|remov|end)\w* (?:official )?support for|\bdrop\w* (?:\S+ ){1,3}support\b|no longer support"
    rf"|\bdrop\w* (?:EOL )?{_PLATFORM} ?v?\d|\bminimum (?:\S+ ){{0,3}}version\b.*\d|\b(?:bump|rais|increas|updat)\w* (?:the )?"
    rf"(?:msrv|min(?:imum)? (?:\S+ ){{0,3}}(?:version|{_PLATFORM}))|^(?:now )?requires? {_PLATFORM} ?(?:>= ?)?v?\d"
)
_DEFAULT = (
    r"^(?:chang|switch|flip)\w* (?:the )?(?:\S+ ){0,3}defaults?\b|^(?:make|made|set|use)\w* .{1,60} (?:the|as(?: the)?) default\b"
    r"|^(?:enabl|disabl|turn)\w* .{1,60} by default\b|\bnow defaults to\b|^(?:set|updat)\w* (?:the )?default .{1,50} to\b"
    r"|\bdefault .{1,50}(?:changed|is now)\b|^default (?:\S+ ){1,5}to\b"
)
_UPGRADE_TITLE = re.compile(
    rf"^(?:deprecat(?:e|es|ed|ing)|finali[sz]e (?:the |some )?deprecation)\b|{_REQUIREMENT}|{_DEFAULT}"
    r"|^(?:remov|delet|drop)\w* (?:the |some |several )?(?:previously.|long.)?deprecated (?!use|usage|call)",
    re.I,
)
_UPGRADE_LINE = re.compile(
    rf"\b(?:is|are|been|was|were|now) (?:now )?(?:deprecated|removed)\b|^\W*breaking\b|{_UPGRADE_TITLE.pattern}", re.I
)
_BREAKING_FOOTER = re.compile(r"^BREAKING[ -]CHANGES?:(?!\s*(?:none|n/?a|no)\b)", re.M)
_BREAKING_LABEL = re.compile(r"(?<!non.)(?<!not.)(?<!no.)\bbreaking|semver.major|backwards?.incompatible", re.I)
_INTERNAL = re.compile(
    r"\b(?:tests?|testing|ci|internal|private|unused|workflows?|benchmarks?|docs?|examples?|lint\w*)\b", re.I
)


@dataclass(frozen=True, slots=True)
class Line:
    """An entry of the changelog, with the change that it describes where one can be told."""

    repository: str
    heading: str
    text: str
    entry: Entry | None


def changelog_lines(repository: str, added: Sequence[str], entries: Sequence[Entry]) -> list[Line]:
    matcher = _Matcher(entries if added else ())
    return [
        Line(repository, heading, plain_entry(text), matcher.find(text)) for heading, text in map(split_entry, added)
    ]


def is_breaking(entry: Entry) -> bool:
    return entry.headline.title.breaking or _declares_breaking(entry.change)


def affects_upgrade(entry: Entry) -> bool:
    if is_breaking(entry):
        return True
    text = entry.headline.text
    if entry.kind in ("test", "ci", "docs") or not _UPGRADE_TITLE.search(text) or _INTERNAL.search(text):
        return False
    return not entry.files or any(role(file.path) in ("code", "build") for file in entry.files)


def notices(lines: Iterable[Line], entries: Iterable[Entry]) -> tuple[Notice, ...]:
    """What the changelog says, then declared breaking changes, then titles that say as much."""
    stated = [line for line in lines if _UPGRADE_HEADING.search(line.heading) or _UPGRADE_LINE.search(line.text)]
    told = {line.entry for line in stated}
    own = [entry for entry in entries if entry not in told and _stands(entry) and affects_upgrade(entry)]
    quoted = [line for line in stated if line.text and (line.entry is None or _stands(line.entry))]
    return (
        *(_quotation(line) for line in sorted(quoted, key=lambda line: "deprecated" in line.text[-12:])),
        *(Notice((entry,)) for entry in sorted(own, key=lambda entry: not is_breaking(entry))),
    )


def _quotation(line: Line) -> Notice:
    if line.entry and line.entry.retitled:
        return Notice((line.entry,))
    return Notice((line.entry,) if line.entry else (), line.text, line.repository)


def _stands(entry: Entry) -> bool:
    return entry.is_delivered and not (entry.hidden or entry.automated)


@remembered
def _declares_breaking(change: Change) -> bool:
    return any(map(_BREAKING_LABEL.search, change.labels)) or bool(_BREAKING_FOOTER.search(change.body))


class _Matcher:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._numbers = {str(entry.change.number): entry for entry in entries}
        self._words = {entry: set(_words(entry.change.title)) for entry in entries if entry.kind != "revert"}
        self._using = defaultdict(list)
        for entry, words in self._words.items():
            for word in words:
                self._using[word].append(entry)

    def find(self, text: str) -> Entry | None:
        for number in re.findall(r"(?:#|/pull/|:pr:`)(\d+)", text):
            if number in self._numbers:
                return self._numbers[number]
        words = set(_words(plain_entry(text)))
        rare = (self._using[word] for word in sorted(words) if len(self._using.get(word, ())) <= _COMMON_WORD)
        scores = {entry: self._fit(entry, words) for entry in Counter(entry for using in rare for entry in using)}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= 0.6 else None

    def _fit(self, entry: Entry, words: set[str]) -> float:
        """The share of words in common. A change that edited the changelog needs fewer."""
        shared = len(words & self._words[entry])
        share = 2 * shared / (len(words) + len(self._words[entry])) if shared > 1 else 0
        return share + (0.3 if _edits_changelog(entry.change) else 0)


@remembered
def _edits_changelog(change: Change) -> bool:
    return find_changelog(file.path for file in change.files) is not None


def _words(text: str) -> Iterator[str]:
    for word in re.findall(r"\w{2,}", text.lower()):
        if word not in lexicon.words("fillers"):
            yield (lexicon.verb(word) or (word,))[0]

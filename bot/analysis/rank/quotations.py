"""Which sentences of a description may be quoted: whole ones that need nothing beside them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal

from bot.domain.change import Change
from bot.text.descriptions import Passage, read_description, sentences
from bot.text.lexicon import stems, wording

FEWEST_WORDS = 5
MOST_WORDS = 45
MOST_CHARACTERS = 320
MOST_WORDS_OF_TWO = 40
SENTENCES_READ = 10
_FEWEST_NEW_WORDS = 3

_ABOUT_THE_PROCESS = wording("about_the_process")
_SIDE_STEP = re.compile(
    r"(?:tests?|docs?|chore|style|ci)(?:\([^()]{1,60}\))?: "
    r"|(?:\S{1,60}: )?address\w* .{0,30}(?:review|feedback|comments)",
    re.I,
)
_POINTS_ELSEWHERE = wording("points_elsewhere")
_NO_SENTENCE = re.compile(
    r"~~|^(?:feat|fix|chore|docs|perf|refactor|style|test|ci)(?:\([^()]*\))?!?: |: (?:\d\.$|\[)|^[^\w`\"“_*]|(?:#"
    r"|\bGH-)\d"
)
_UNFINISHED = re.compile(r"(?:[:?,;…]|\.\.\.|\b(?:an?|the|and|or|with|by|to|of|that|like|is))$")
_CONTINUES = re.compile(
    r"(?:This|That|These|It|They|However|But|So|As a (?:result|consequence)|Therefore|Thus|Consequently|Unfortunately"
    r"|When th(?:is|at)|In (?:this|that|some|such)|If (?:it|this|that|they)|Without|Otherwise|Now)\b"
    r"(?! (?:PR|pull request|commit|patch|change|fix)\b)"
)
_CODE = re.compile(r"`[^`]*`")
_STEP = wording("required_step")

Source = Literal["description", "release note"]
MAX_QUOTE = 220
_NUMBER = r"(?<![\w.])~?\d[\d,]{0,12}(?:\.\d{1,6})?"
_UNIT = r"\s?(?:[nuµμm]?s|secs?|seconds?|mins?|minutes?|hours?|[kKMG]i?B|[TG]FLOP[sS]?|[MGT]B/s|tok(?:ens)?/s)(?!\w)"
_RATIO = rf"{_NUMBER}(?:\s?[-–~]\s?\d[\d.]{{0,8}})?\s?(?:[x×](?!\w| \d)|%)"
_BETTER = r"faster|speed-?ups?|smaller|quicker|less (?:memory|time)|fewer allocations|higher throughput|lower latency"
_METRIC = r"time|latency|memory|size|throughput|perf(?:ormance)?|allocations?|overhead|bandwidth|start-?up"
_MOVED = r"reduc\w+|improv\w+|cuts?|sav(?:es?|ed|ing)|drop(?:s|ped)|lower(?:s|ed)|shr[iau]nks?|decreas\w+"
_BEFORE_AFTER = re.compile(
    rf"(?:from {_NUMBER}(?:{_UNIT})? (?:down )?to|{_NUMBER}(?:{_UNIT})? ?(?:->|→)) ?{_NUMBER}{_UNIT}"
)
_GAIN = re.compile(
    rf"{_RATIO} (?:[\w-]+ ){{0,2}}(?:{_BETTER})|(?:speed-?ups?|speeds? up|sped up|faster by)\b[^.;]{{0,50}}? {_RATIO}"
    rf"|(?:{_MOVED}) [^.;]{{0,40}}?\b(?:{_METRIC})\b[^.;]{{0,40}}? by (?:about |up to |roughly |around )?{_RATIO}"
    rf"|{_RATIO} (?:{_METRIC}) (?:gain|improvement|reduction|boost|uplift)",
    re.I,
)
_IMPROVED = re.compile(rf"\b(?:{_MOVED}|{_BETTER}|speeds? up|went|goes)\b", re.I)
_NO_RESULT = wording("no_result")
_MARKS = re.compile(r"\*\*|^perf(?:\([^)]*\))?: ")
_WORTH_READING = re.compile(r"\d ?(?:[x×%]|[nuµμm]?s\b|sec|min|hour|[kKMG]i?B|[TG]FLOP|TB|tok)")


@dataclass(frozen=True, slots=True)
class Candidate:
    sentences: tuple[str, ...]
    """One, or two where the second draws the consequence of the first."""
    source: Source
    heading: str = ""
    in_list: bool = False
    passage: int = 0
    """How many passages come before its own."""
    opens_passage: bool = True
    ends_passage: bool = True
    earlier: tuple[str, ...] = ()
    """All sentences before it."""
    following: str = ""
    """The next sentence, also if that opens another passage."""

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


def candidates(change: Change, title: str) -> list[Candidate]:
    found: dict[str, Candidate] = {}
    for each in (*_described(change), *_announced(change)):
        if _fits(each) and _adds_to(title, each.text):
            found[each.text] = each
    return list(found.values())


@lru_cache(1 << 6)
def is_quotable(text: str) -> bool:
    """Whether it is a whole sentence of a fitting length, which needs no link, list or picture beside it."""
    if len(text) > MOST_CHARACTERS or not FEWEST_WORDS <= len(text.split()) <= MOST_WORDS:
        return False
    prose = without_code(text)
    is_balanced = "`" not in prose and prose.count("(") == prose.count(")") and prose.count('"') % 2 == 0
    return is_balanced and not (
        _UNFINISHED.search(prose) or _NO_SENTENCE.search(prose) or _POINTS_ELSEWHERE.search(prose)
    )


def required_step(said: Iterable[str]) -> str | None:
    """The first sentence that tells users what to do."""
    return next((text for text in said if _STEP.search(text) and is_quotable(text)), None)


def without_code(text: str) -> str:
    return _CODE.sub("code", text)


def _fits(candidate: Candidate) -> bool:
    return all(map(is_quotable, candidate.sentences)) and len(candidate.text.split()) <= MOST_WORDS_OF_TWO


def _described(change: Change) -> Iterator[Candidate]:
    passages = _about_the_work(read_description(change.body).passages)
    placed = ((at, passage, text) for at, passage in enumerate(passages) for text in sentences(passage.text))
    read = list(islice(placed, SENTENCES_READ + 1))
    said = tuple(text for _, _, text in read)
    passage_of = {place: at for place, (at, _, _) in enumerate(read)}
    for start, (at, passage, _) in enumerate(read[:SENTENCES_READ]):
        is_continued = passage_of.get(start + 1) == at and _CONTINUES.match(said[start + 1])
        for end in (start + 1, start + 2) if is_continued else (start + 1,):
            yield Candidate(
                said[start:end],
                "description",
                passage.heading,
                passage.in_list,
                passage=at,
                opens_passage=passage_of.get(start - 1) != at,
                ends_passage=passage_of.get(end) != at,
                earlier=said[:start],
                following="".join(said[end : end + 1]),
            )


def _about_the_work(passages: Sequence[Passage]) -> Iterator[Passage]:
    """A squashed message lists the branch's commits, and what stands under a later `test: …` is only about that."""
    is_aside = False
    for at, passage in enumerate(passages):
        if at and passage.in_list and passages[0].in_list and not passages[0].heading:
            is_aside = passage.heading in ("test", "tests") or bool(_SIDE_STEP.match(passage.text))
        if not is_aside and not _ABOUT_THE_PROCESS.search(passage.heading):
            yield passage


def _announced(change: Change) -> Iterator[Candidate]:
    for note in read_description(change.body).release_notes:
        first, *later = sentences(note)
        yield Candidate((first,), "release note", ends_passage=not later, following="".join(later[:1]))


def _adds_to(title: str, text: str) -> bool:
    return len(stems(text) - stems(title)) >= _FEWEST_NEW_WORDS


@lru_cache(1)
def measurement(change: Change) -> str | None:
    """A sentence or clause of the title or description that reports a gain. One with a baseline is preferred."""
    texts = [change.title] if _WORTH_READING.search(change.title) else []
    if _WORTH_READING.search(change.body):
        texts += read_description(change.body).sentences
    texts = [text for text in texts if _WORTH_READING.search(text)]
    clauses = (clause for text in texts if not _NO_RESULT.search(text) for clause in text.split("; "))
    found = [_MARKS.sub("", clause) for clause in clauses if len(clause) <= MAX_QUOTE and _reports_gain(clause)]
    return max(found, key=_has_baseline, default=None)


def _has_baseline(quote: str) -> bool:
    return bool(_BEFORE_AFTER.search(quote) or re.search(r"\b(?:than|over|vs|versus|compared)\b", quote))


def _reports_gain(text: str) -> bool:
    if not _WORTH_READING.search(text) or len(text.split()) < 4 or text.count("=") > 1:
        return False
    return bool(_GAIN.search(text) or (_BEFORE_AFTER.search(text) and _IMPROVED.search(text)))

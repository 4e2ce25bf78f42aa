"""Which sentences of a description may be quoted, and the one that best says what a change is for."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, combinations, islice, pairwise

import re2
from msgspec import Struct

from bot.domain.change import Change
from bot.text import lexicon
from bot.text.descriptions import Passage, read_description, sentences
from bot.text.lexicon import DATA, read_model, read_table, stems, wording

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
_UNFINISHED = re.compile(r"(?:[:?,;…]|\.\.\.|\b(?:an?|the|and|or|with|by|to|of|that|like|as|is))$")
_LONGEST_ENDING = 10
_CONTINUES = re.compile(
    r"(?:This|That|These|It|They|However|But|So|As a (?:result|consequence)|Therefore|Thus|Consequently|Unfortunately"
    r"|When th(?:is|at)|In (?:this|that|some|such)|If (?:it|this|that|they)|Without|Otherwise|Now)\b"
    r"(?! (?:PR|pull request|commit|patch|change|fix)\b)"
)
_PRONOUN = re.compile(r"(?:This|That|It) (?:prevent|block|stop)")
_REFERS_BACK = re.compile(r"^(?:[\w']+ ){1,6}(?:them|these|those)\b")
_CODE = re.compile(r"`[^`]*`")
_STEP = wording("required_step")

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
_BASELINE = re.compile(rf"{_BEFORE_AFTER.pattern}|\b(?:than|over|vs|versus|compared)\b")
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

MODEL = DATA / "reasons.model"
LEAST_SCORE = 0.8
"""From here, nine in ten sentences of held-out repositories help."""
MOST_WORDS_WITH_CAVEAT = 55
_CANNOT_STAND_ALONE = frozenset({"leans_back", "author", "doubt"})
_WORD = re.compile(r"[a-z]+(?:['-][a-z]+)*")
_NAME_IN_CODE = re.compile(r"`[^`]*`|\w+_\w+|[a-z][A-Z]|\w\(\)|\w/\w+[/.]\w")
_HEADINGS = ("motiv", "why", "problem", "cause", "summary", "result", "note", "break", "change", "modif", "fix", "solu")
_FIXES = re.compile(r"\b(?:fix|avoid|prevent|don.?t|do not|correct|handle|stop)", re.I)
_OPENING_WORDS = 3
_LOOK_AROUND = re.compile(r"\(\?<?[!=](?:[^()]|\([^()]*\))*\)")


class Candidate(Struct, frozen=True):
    sentences: tuple[str, ...]
    """One, or two where the second draws the consequence of the first."""
    passage: Passage
    earlier: tuple[str, ...]
    """All sentences before it."""
    following: str
    """The next sentence, also if that opens another passage."""

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

    @property
    def ends_passage(self) -> bool:
        return self.passage.text.endswith(self.sentences[-1])


@lru_cache(1 << 6)
def is_quotable(text: str) -> bool:
    """Whether it is a whole sentence of a fitting length, which needs no link, list or picture beside it."""
    if len(text) > MOST_CHARACTERS or not FEWEST_WORDS <= len(text.split()) <= MOST_WORDS:
        return False
    prose = without_code(text)
    is_balanced = "`" not in prose and prose.count("(") == prose.count(")") and prose.count('"') % 2 == 0
    is_whole = is_balanced and not _UNFINISHED.search(prose, len(prose) - _LONGEST_ENDING)
    return is_whole and not (_NO_SENTENCE.search(prose) or _POINTS_ELSEWHERE.search(prose))


def required_step(said: Iterable[str]) -> str | None:
    """The first sentence that tells users what to do."""
    steps = (text for at, text in enumerate(said) if _STEP.search(text) and not (at and _REFERS_BACK.search(text)))
    return next(filter(is_quotable, steps), None)


def without_code(text: str) -> str:
    return _CODE.sub("code", text)


def candidates(change: Change, title: str) -> Iterator[Candidate]:
    """Those of the first sentences that add to the title and stand alone."""
    description = read_description(change.body)
    notes = (Passage("Release note", note, in_list=False) for note in description.release_notes)
    passages = chain(notes, _about_the_work(description.passages))
    every = ((passage, text) for passage in passages for text in sentences(passage.text))
    read = list(islice(every, SENTENCES_READ + 1))
    said = tuple(text for _, text in read)
    for start, (passage, text) in enumerate(read[:SENTENCES_READ]):
        if not is_quotable(text) or cues(text) & _CANNOT_STAND_ALONE:
            continue
        # After a sentence on the fault, `This prevents…` means the fault, and alone it would seem to mean the change.
        if _PRONOUN.match(text) and not passage.text.startswith(text) and not _tells_the_change(said[start - 1]):
            continue
        second = next((each for within, each in read[start + 1 : start + 2] if within is passage), "")
        is_continued = _CONTINUES.match(second) and is_quotable(second)
        for end in (start + 1, start + 2) if is_continued else (start + 1,):
            found = Candidate(said[start:end], passage, said[:start], "".join(said[end : end + 1]))
            adds_enough = len(stems(found.text) - stems(title)) >= _FEWEST_NEW_WORDS
            if adds_enough and len(found.text.split()) <= MOST_WORDS_OF_TWO:
                yield found


def _about_the_work(passages: Sequence[Passage]) -> Iterator[Passage]:
    """A squashed message lists the branch's commits, and what stands under a later `test: …` is only about that."""
    is_aside = False
    for at, passage in enumerate(passages):
        if at and passage.in_list and passages[0].in_list and not passages[0].heading:
            is_aside = passage.heading in ("test", "tests") or bool(_SIDE_STEP.match(passage.text))
        if not is_aside and not _ABOUT_THE_PROCESS.search(passage.heading):
            yield passage


@lru_cache(1 << 6)
def measurement(change: Change) -> str | None:
    """A sentence or clause of the title or description that reports a gain. One with a baseline is preferred."""
    described = read_description(change.body).sentences if _WORTH_READING.search(change.body) else ()
    texts = filter(_WORTH_READING.search, (change.title, *described))
    clauses = (clause for text in texts if not _NO_RESULT.search(text) for clause in text.split("; "))
    found = [_MARKS.sub("", clause) for clause in clauses if len(clause) <= MAX_QUOTE and _reports_gain(clause)]
    return max(found, key=lambda quote: bool(_BASELINE.search(quote)), default=None)


def _reports_gain(text: str) -> bool:
    if not _WORTH_READING.search(text) or len(text.split()) < 4 or text.count("=") > 1:
        return False
    return bool(_GAIN.search(text) or (_BEFORE_AFTER.search(text) and _IMPROVED.search(text)))


def best_reason(change: Change, title: str) -> str | None:
    """A measured gain, or else a sentence that very likely helps."""
    measured = measurement(change) or ""
    # A row of figures is no sentence.
    is_a_sentence = is_quotable(measured) and ": " not in measured and not cues(measured) & _CANNOT_STAND_ALONE
    if is_a_sentence and measured not in change.title:
        return measured
    score, text = best_sentence(change, title, read_model(MODEL))
    return text if score >= LEAST_SCORE else None


def best_sentence(change: Change, title: str, weights: Mapping[str, float]) -> tuple[float, str]:
    """How likely a reader is to find it helpful, from 0 to 1, and the author's words, whole and unchanged."""
    scored = (
        (1 / (1 + math.exp(-math.fsum(filter(None, map(weights.get, features(candidate, title)))))), text)
        for candidate in candidates(change, title)
        if (text := _with_caveat(candidate))
    )
    return max(scored, default=(0.0, ""))


def _with_caveat(candidate: Candidate) -> str | None:
    """None if the next sentence limits this one and cannot be quoted with it."""
    if candidate.ends_passage or "caveat" not in cues(candidate.following):
        return candidate.text
    both = f"{candidate.text} {candidate.following}"
    return both if is_quotable(candidate.following) and len(both.split()) <= MOST_WORDS_WITH_CAVEAT else None


def features(candidate: Candidate, title: str) -> set[str]:
    words = _WORD.findall(without_code(candidate.text).lower())
    own, around = cues(candidate.text), _around(candidate, title)
    return {
        "bias",
        *own,
        *around,
        *_shape(candidate, title),
        *[f"pair:{first}+{second}" for first, second in combinations(sorted(own), 2)],
        *[f"pair:{fact}+{cue}" for fact in around for cue in (*own, f"opens {' '.join(words[:1])}")],
        *[f"word:^{' '.join(words[:count])}" for count in range(1, _OPENING_WORDS + 1)],
        *[f"word:{word}" for word in words],
        *[f"word:{word[:5]}-" for word in words if len(word) > 5],
        *[f"word:{first} {second}" for first, second in pairwise(words)],
        *[f"near:after {cue}" for each in candidate.earlier[-1:] for cue in cues(each)],
        *[f"near:before {cue}" for cue in cues(candidate.following)],
    }


@lru_cache(1 << 10)
def cues(sentence: str) -> frozenset[str]:
    prose = without_code(sentence).lower()
    patterns, sieve = _cue_patterns()
    if not prose.isascii():
        return frozenset(name for name, pattern, _ in patterns if re.search(pattern, prose))
    possible = map(patterns.__getitem__, sieve.Match(prose) or ())
    return frozenset([name for name, pattern, is_sure in possible if is_sure or re.search(pattern, prose)])


def _tells_the_change(sentence: str) -> bool:
    verb = lexicon.verb(sentence.partition(" ")[0])
    return bool(cues(sentence) & {"change", "now"} or (verb and verb[1] != "gerund"))


def _around(candidate: Candidate, title: str) -> list[str]:
    """A description mostly tells the fault and then the change, so a sentence's place shows which it is about."""
    facts = {
        "is first": not candidate.earlier,
        "follows in its passage": not candidate.passage.text.startswith(candidate.sentences[0]),
        "the change was told": any(map(_tells_the_change, candidate.earlier)),
        "tells the change": _tells_the_change(candidate.text),
        "the change comes next": _tells_the_change(candidate.following),
        "two sentences": len(candidate.sentences) > 1,
        "of a fix": _FIXES.search(title),
    }
    return [name for name, holds in facts.items() if holds]


def _shape(candidate: Candidate, title: str) -> Iterator[str]:
    text = candidate.text
    own, named, before = stems(text), stems(title), set[str]().union(*map(stems, candidate.earlier[-2:]))
    yield f"sentence {min(len(candidate.earlier), 6)}"
    yield f"length {len(text.split()) // 5}"
    yield f"title covered {4 * len(own & named) // max(len(named), 1)}"
    yield f"opens like the title {min(len(stems(' '.join(text.split()[:7])) & named), 3)}"
    yield f"shared with earlier {min(len((own - named) & before), 3)}"
    yield f"new words {min(len(own - named) // 2, 7)}"
    yield f"code names {min(len(_NAME_IN_CODE.findall(text)), 4)}"
    yield from (f"under {heading}" for heading in _HEADINGS if heading in candidate.passage.heading.lower())
    yield from (f"has {mark}" for mark in (": ", "(", ", ") if mark in without_code(text))
    facts = {
        "in a list": candidate.passage.in_list,
        "ends its passage": candidate.ends_passage,
        "is last": not candidate.following,
        "no full stop": not text.endswith((".", "!")),
        "lower case": text[0].islower(),
        "opens with code": not text[0].isalpha(),
    }
    yield from (name for name, holds in facts.items() if holds)


@cache
def _cue_patterns() -> tuple[list[tuple[str, str, bool]], re2.Set]:
    """RE2 tries all cues in one pass. It has no look-arounds, so it is sure only of the cues without one."""
    patterns, sieve = [], re2.Set.SearchSet()
    for name, own in read_table("reason_cues").items():
        pattern = rf"\b(?:{'|'.join(own)})(?:\W|$)"
        patterns.append((name, pattern, not _LOOK_AROUND.search(pattern)))
        sieve.Add(_LOOK_AROUND.sub("", pattern))
    sieve.Compile()
    return patterns, sieve

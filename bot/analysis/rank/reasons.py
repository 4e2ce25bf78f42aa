"""The sentence that best says what a change is for, or what was wrong before, and what its model sees."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, pairwise

import re2

from bot.analysis.rank.quotations import Candidate, candidates, is_quotable, measurement, without_code
from bot.domain.change import Change
from bot.text import lexicon
from bot.text.lexicon import DATA, read_table, stems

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


@dataclass(frozen=True, slots=True)
class Reason:
    text: str
    """The author's words, whole and unchanged. Code keeps its backticks."""
    score: float
    """From 0 to 1: how likely a reader is to find it helpful."""


def best_reason(change: Change, title: str) -> str | None:
    """A measured gain, or else a sentence that very likely helps."""
    measured = measurement(change)
    # A row of figures is no sentence.
    is_a_sentence = (
        measured and is_quotable(measured) and ": " not in measured and not cues(measured) & _CANNOT_STAND_ALONE
    )
    if measured and is_a_sentence and measured not in change.title:
        return measured
    best = best_sentence(change, title, _shipped_weights())
    return best.text if best and best.score >= LEAST_SCORE else None


def best_sentence(change: Change, title: str, weights: Mapping[str, float]) -> Reason | None:
    reasons = []
    for candidate in eligible(change, title):
        score = 1 / (1 + math.exp(-math.fsum(filter(None, map(weights.get, features(candidate, title))))))
        if text := _with_caveat(candidate):
            reasons.append(Reason(text, score))
    return max(reasons, key=lambda each: each.score, default=None)


def eligible(change: Change, title: str) -> Iterator[Candidate]:
    """The candidates that stand alone."""
    return (each for each in candidates(change, title) if not cues(each.sentences[0]) & _CANNOT_STAND_ALONE)


def _with_caveat(candidate: Candidate) -> str | None:
    """None if the next sentence limits this one and cannot be quoted with it."""
    if candidate.ends_passage or "caveat" not in cues(candidate.following):
        return candidate.text
    both = f"{candidate.text} {candidate.following}"
    return both if is_quotable(candidate.following) and len(both.split()) <= MOST_WORDS_WITH_CAVEAT else None


@cache
def _shipped_weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(MODEL.read_text(encoding="utf-8"))
    return weights


def features(candidate: Candidate, title: str) -> set[str]:
    words = _words(candidate.text)
    own = {*cues(candidate.text), *_verb_forms(words)}
    around = set(_around(candidate, title))
    opening = " ".join(words[:1])
    return {
        "bias",
        *own,
        *around,
        *_shape(candidate, title),
        *(f"pair:{first}+{second}" for first, second in combinations(sorted(own), 2)),
        *(f"pair:{fact}+{cue}" for fact in around for cue in own),
        *(f"pair:{fact}+opens {opening}" for fact in around),
        *(f"word:^{' '.join(words[:count])}" for count in range(1, _OPENING_WORDS + 1)),
        *(f"word:{word}" for word in words),
        *(f"word:{word[:5]}-" for word in words if len(word) > 5),
        *(f"word:{first} {second}" for first, second in pairwise(words)),
        *(f"near:after {' '.join(_words(each)[:2])}" for each in candidate.earlier[-1:]),
        *(f"near:after {cue}" for each in candidate.earlier[-1:] for cue in cues(each)),
        *(f"near:before {cue}" for cue in cues(candidate.following)),
        f"near:before {' '.join(_words(candidate.following)[:2])}",
    }


@lru_cache(1 << 10)
def cues(sentence: str) -> frozenset[str]:
    prose = without_code(sentence).lower()
    patterns, sieve = _cue_patterns()
    possible = map(patterns.__getitem__, sieve.Match(prose) or ()) if prose.isascii() else patterns
    return frozenset(name for name, pattern in possible if pattern.search(prose))


@lru_cache(1 << 6)
def _words(sentence: str) -> list[str]:
    return _WORD.findall(without_code(sentence).lower())


def _verb_forms(words: list[str]) -> Iterator[str]:
    verbs = [(at, verb[1]) for at, word in enumerate(words) if word != "code" and (verb := lexicon.verb(word))]
    yield from (f"{'first verb' if at else 'opens with a verb'} {form}" for at, form in verbs[:1])


def _opens_with_verb(sentence: str) -> bool:
    return bool(set(_verb_forms(_words(sentence)[:1])) - {"opens with a verb gerund"})


def _tells_the_change(sentence: str) -> bool:
    return bool(cues(sentence) & {"change", "now"}) or _opens_with_verb(sentence)


def _around(candidate: Candidate, title: str) -> Iterator[str]:
    """A description mostly tells the fault and then the change, so a sentence's place shows which it is about."""
    facts = {
        "is first": not candidate.earlier,
        "follows in its passage": not candidate.opens_passage,
        "the change was told": any(map(_tells_the_change, candidate.earlier)),
        "the change comes next": _tells_the_change(candidate.following),
        "two sentences": len(candidate.sentences) > 1,
        "of a fix": bool(_FIXES.search(title)),
    }
    yield from (name for name, holds in facts.items() if holds)


def _shape(candidate: Candidate, title: str) -> Iterator[str]:
    text = candidate.text
    own = stems(text)
    named = stems(title)
    introduced = (own - named) & stems(" ".join(candidate.earlier[-2:]))
    yield f"passage {min(candidate.passage, 4)}"
    yield f"sentence {min(len(candidate.earlier), 6)}"
    yield f"length {len(text.split()) // 5}"
    yield f"title covered {4 * len(own & named) // max(len(named), 1)}"
    yield f"opens like the title {min(len(stems(' '.join(text.split()[:7])) & named), 3)}"
    yield f"shared with title {min(len(own & named), 3)}"
    yield f"shared with earlier {min(len(introduced), 3)}"
    yield f"new words {min(len(own - named) // 2, 7)}"
    yield f"code names {min(len(_NAME_IN_CODE.findall(text)), 4)}"
    yield from (f"under {heading}" for heading in _HEADINGS if heading in candidate.heading.lower())
    facts = {
        "in a list": candidate.in_list,
        "ends its passage": candidate.ends_passage,
        "is last": not candidate.following,
        "no full stop": not text.endswith((".", "!")),
        "lower case": text[0].islower(),
        "opens with code": not text[0].isalpha(),
        "has a colon": ": " in without_code(text),
        "has brackets": "(" in without_code(text),
        "has a comma": ", " in without_code(text),
    }
    yield from (name for name, holds in facts.items() if holds)


@cache
def _cue_patterns() -> tuple[list[tuple[str, re.Pattern[str]]], re2.Set]:
    """RE2 tries all cues in one pass. It has no look-arounds, so it tells only which ones may match."""
    patterns = [(name, re.compile(rf"\b(?:{'|'.join(own)})(?!\w)")) for name, own in read_table("reason_cues").items()]
    sieve = re2.Set.SearchSet()
    for _, pattern in patterns:
        sieve.Add(_LOOK_AROUND.sub("", pattern.pattern))
    sieve.Compile()
    return patterns, sieve

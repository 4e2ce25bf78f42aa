"""What a sentence says is so after the change, against what the record says is so."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from bot.writing.model.check.source import Record
from bot.writing.model.check.words import Stems, clauses, cues, stems, word_set

REACH = 4
"""How many words a "now" or a "no longer" is taken to speak of."""

_SYMPTOM = re.compile(r"\b(?:did|could|was|were) ?n[o']t\b", re.I)
_ENDING = ("negation", "removal", "prevention", "superseded")
_OVER = (*_ENDING, "avoidance", "remedy")


def wrong_outcomes(sentence: str, record: Record) -> Iterator[str]:
    ended, begun, mentioned = _states(record)
    for clause in clauses(sentence):
        said = stems(clause)
        for _, end in cues("onset").spans(said):
            claimed = _predicate(said[end:])
            if (ended - mentioned).intersection(claimed) and begun.isdisjoint(claimed[:1]):
                yield f'the cited work ends what "{clause.strip()}" announces'
        for _, end in cues("cessation").spans(said):
            claimed = _predicate(said[end:])
            if begun.intersection(claimed[:1]) and ended.isdisjoint(claimed):
                yield f'the cited work brings about what "{clause.strip()}" denies'
    if _is_mending(record) and (_leaves_fault(sentence) or _malfunctions(sentence, record)):
        yield "the cited work mends that fault, and the sentence does not say so"


def _predicate(rest: Stems) -> list[str]:
    """Empty if it is itself negative, as in "now rejects"."""
    phrase = _head(rest)
    if cues(*_OVER, "care").occur_in(phrase):
        return []
    return [word for word in phrase if word not in word_set("grammar")][:REACH]


def _states(record: Record) -> tuple[set[str], set[str], set[str]]:
    """The words of what the work ends, of what it brings about, and of all that it does not end."""
    words: dict[str, set[str]] = defaultdict(set)
    for statement in record.statements:
        for clause in clauses(statement):
            for word, state in _clause_states(clause):
                words[state].add(word)
    return words["ended"], words["begun"], words["begun"] | words["open"]


def _clause_states(clause: str) -> Iterator[tuple[str, str]]:
    said = stems(clause)
    turns = {end: "begun" for _, end in cues("onset", "intent").spans(said)}
    turns |= {end: "begun" if _SYMPTOM.search(clause) else "ended" for _, end in cues(*_ENDING).spans(said)}
    state = usual = "ended" if cues("bygone").occur_in(said) and not _SYMPTOM.search(clause) else "open"
    for index, word in enumerate(said):
        state = turns.get(index, usual if word in word_set("links") else state)
        yield word, "ended" if cues("defect", "flaw").occur_in([word]) else state


def _is_mending(record: Record) -> bool:
    return any(source.kind == "fix" for source in record.sources) or any(
        cues("remedy").occur_in(stems(title)) for title in record.titles
    )


def _leaves_fault(sentence: str) -> bool:
    """Whether its main clause names a fault, and nothing in it says that the fault is over."""
    main = stems(clauses(sentence)[0])
    if cues("causing").occur_in(main[:1]):
        return cues("defect", "trouble").occur_in(_head(main)[-1:])
    if cues(*_OVER, "care", "past").occur_in(stems(sentence)):
        return False
    return cues("defect").occur_in(_head(main)) or (cues("causing").occur_in(main) and cues("trouble").occur_in(main))


def _malfunctions(sentence: str, record: Record) -> bool:
    """As in "now handles aliases incorrectly". Only a title can say that a new failure is meant."""
    said = stems(sentence)
    if not (spans := cues("malfunction").spans(said)):
        return False
    start, end = spans[0]
    titles = stems(" ".join(record.titles))
    is_meant = said[start] == "now" and (said[end - 1] in titles or cues("refusal").occur_in(titles))
    is_over = cues(*_OVER, "bygone").occur_in(said[:start]) or cues("remedy", "cessation").occur_in(said[end:])
    return not (is_meant or is_over)


def _head(said: Stems) -> list[str]:
    return list(takewhile(lambda word: word not in word_set("links"), said))

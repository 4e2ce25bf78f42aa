"""Checked sentences, set into the built-in narrative. Work that they leave out keeps its built-in wording."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.writing.model.check.exact import CODE, is_identifier
from bot.writing.model.drafting import Claim
from bot.writing.model.material import Work
from bot.writing.model.outline import Outline
from bot.writing.narrative import Cite, Narrative, Section, Sentence, Span

_CANDIDATE = re.compile(r"`[^`]+`|(?:(?<![\w-])--(?=\w)|(?<!\S)\.(?=\w))?\w+(?:(?:[./*-]|::)\w+)*(?:\(\))?")


def sentence_of(claim: Claim, end: str = ".") -> Sentence:
    cite = Cite(tuple(id_ for work in claim.works for id_ in work.ids))
    return Sentence((*_spans(claim.text.rstrip(".!; ")), cite, *([Span(end)] if end else [])))


def with_entries(outline: Outline, claims: Sequence[Claim]) -> Narrative:
    sections = tuple(_section(section, outline, claims) for section in outline.plain.sections)
    return replace(outline.plain, sections=sections)


def with_lead(narrative: Narrative, outline: Outline, claims: Sequence[Claim]) -> Narrative:
    if not claims:
        return narrative
    told = {work for claim in claims for work in claim.works}
    listed = {id_ for section in narrative.sections for sentence in section.sentences for id_ in sentence.changes}
    lead: list[Sentence] = []
    written = [sentence_of(claim) for claim in claims]
    for sentence in narrative.lead:
        works = outline.told_by(sentence)
        # The month's main work stays in the lead, unless a reader asked for another focus.
        main = outline.works[:1] if written and not outline.guidance else []
        lost = [work for work in works if work not in told and (work in main or listed.isdisjoint(work.ids))]
        if works:
            lead, written = lead + written, []
        lead += [sentence] if len(lost) == len(works) else [_restated(work, outline, ".") for work in lost]
    return replace(narrative, lead=tuple(lead))


def _section(section: Section, outline: Outline, claims: Sequence[Claim]) -> Section:
    here = set(outline.told_in(section))
    waiting = [c for c in claims if here.issuperset(c.works) and outline.headings[c.works[0]] == section.heading]
    told = {work for claim in waiting for work in claim.works}
    lines: list[Sentence] = []
    for sentence in section.sentences:
        works = outline.told_by(sentence)
        if told.isdisjoint(works):
            lines.append(sentence)
            continue
        lines += [sentence_of(claim, "") for claim in waiting if set(claim.works) & set(works)]
        lines += [_restated(work, outline, "") for work in works if work not in told]
        waiting = [claim for claim in waiting if not set(claim.works) & set(works)]
    return replace(section, sentences=tuple(lines))


def _restated(work: Work, outline: Outline, end: str) -> Sentence:
    return Sentence((Span(work.source.titles[0]), Cite(work.ids), Span(end)))


def _spans(text: str) -> Iterator[Span]:
    """What the model set in backticks is code, and so is any identifier that it did not."""
    marked = _CANDIDATE.sub(_mark, text)
    for index, piece in enumerate(CODE.split(marked)):
        if piece:
            yield Span(piece, "code" if index % 2 else "text")


def _mark(match: re.Match[str]) -> str:
    token = match[0]
    is_code = is_identifier(token) or token.startswith("--") or token.endswith("()")
    return f"`{token}`" if is_code and token[0] != "`" else token

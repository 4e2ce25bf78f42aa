"""From checked sentences to a narrative. Code adds the headings, links, releases and figures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from bot.analysis.digest import Digest
from bot.domain.change import Release
from bot.writing.brief import Brief
from bot.writing.llm.claims import Claim
from bot.writing.llm.drafting import Written
from bot.writing.llm.evidence import Source
from bot.writing.llm.plan import Slot
from bot.writing.narrative import Cite, Narrative, Sentence, Span
from bot.writing.spans import Parts, marked, sentence, strong

_BOLD = re.compile(r"\*\*((?:[^*`]|`[^`]*`)+)\*\*|(?:`[^`]*`)")
_STOP_IN_BOLD = re.compile(r"([.。])\*\*$")
_FULL_STOPS = ".。"


def claims_as_sentence(claims: Sequence[Claim], slot: Slot, releases: Sequence[Release] = ()) -> Sentence:
    """Each with its links, unless the next has the same. A note links all its changes, whatever the model cited."""
    noted = tuple(entry.id for notice in slot.notices for entry in notice.entries)
    links = [
        noted or tuple(entry.id for source in _cited([claim], slot) for entry in source.entries) for claim in claims
    ]
    parts: Parts = []
    for claim, link, following in zip_longest(claims, links, links[1:]):
        text = _STOP_IN_BOLD.sub(r"**\1", claim.text.strip())
        words = text.rstrip(_FULL_STOPS)
        stop = text[len(words) :][:1] or "."
        gap = "" if following is None or stop == "。" else " "
        shown = () if link == following else tuple(dict.fromkeys(link))
        parts += [*_linked(_styled(words), releases), Cite(shown), Span(stop + gap)]
    return sentence(*parts)


def _cited(claims: Sequence[Claim], slot: Slot) -> list[Source]:
    sources = {source.key: source for source in slot.sources}
    return [sources[key] for claim in claims for key in claim.cited if key in sources]


@dataclass(frozen=True)
class Layout:
    digest: Digest
    brief: Brief
    written: Written

    def narrative(self, lead: Slot, slots: Sequence[Slot], plain: Narrative) -> Narrative:
        opening = [claims_as_sentence([claim], lead, self.digest.releases) for claim in self.written.get("lead", ())]
        return replace(plain, lead=tuple(opening) or plain.lead)


def _styled(text: str) -> Parts:
    parts: Parts = []
    position = 0
    for found in (found for found in _BOLD.finditer(text) if found[1]):
        parts += [*marked(text[position : found.start()]), *strong(marked(found[1]))]
        position = found.end()
    return [*parts, *marked(text[position:])]


def _linked(parts: Parts, releases: Sequence[Release]) -> Iterator[Span | Cite]:
    """A tag links to its release, unless two repositories share it."""
    tags = [release.tag for release in releases]
    unique = {release.tag: release for release in releases if tags.count(release.tag) == 1}
    pattern = rf"(?<![\w.-])({'|'.join(map(re.escape, unique))})(?![\w-]|\.\w)"
    for part in parts:
        if unique and isinstance(part, Span) and "code" not in part.style:
            pieces = re.split(pattern, part.text, flags=re.ASCII)
            yield from (replace(part, text=piece, release=unique.get(piece)) for piece in pieces)
        else:
            yield part

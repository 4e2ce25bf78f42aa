"""A digest in words, with its links resolved. Every format shows this, and only adds its own markup."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter

from msgspec import Struct, structs

from bot.analysis.digest import Digest, Entry
from bot.domain.change import Repository
from bot.render.links import Links
from bot.writing.narrative import MOST_LINKS, Cite, Narrative, Section, Sentence, Span
from bot.writing.phrases import Phrases, phrases_in
from bot.writing.spans import sentence, shortened

_LONGEST_NOTE = 4000
_ADDRESS = re.compile(r"(https?://[A-Za-z0-9][A-Za-z0-9.:-]*(?:/[\w./%#?=&+~:@,!$*;-]*)?(?<![.,:;!?]))", re.ASCII)
_WARNINGS = ("security", "upgrade")

Line = tuple[Span, ...]


class Group(Struct, frozen=True):
    role: str
    heading: str
    label: Line
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Document:
    title: str
    url: str | None = None
    """Of the post, which has the complete lists."""
    note: tuple[Line, ...] = ()
    lead: tuple[Line, ...] = ()
    groups: tuple[Group, ...] = ()
    closing: tuple[Line, ...] = ()
    folded: tuple[Group, ...] = ()
    """The security and upgrade notes that found no room above the fold."""
    lines_left_out: int = 0
    warnings_left_out: int = 0
    model: str | None = None
    language: str = "en"
    shares: tuple[tuple[str, int], ...] = ()

    @property
    def phrases(self) -> Phrases:
        return phrases_in(self.language)

    @property
    def fold_summary(self) -> str:
        roles = {group.role for group in self.folded}
        count = sum(len(group.lines) for group in self.folded)
        if roles == {"security"}:
            return self.phrases.count("{count} further security note", "{count} further security notes", count)
        if roles == {"upgrade"}:
            return self.phrases.count("{count} further upgrade note", "{count} further upgrade notes", count)
        return self.phrases.say("{count} further security and upgrade notes", count=count)

    @property
    def omission(self) -> str:
        if not (count := self.warnings_left_out):
            return ""
        return self.phrases.say("More security or upgrade notes in the full digest: {count}.", count=count)

    @property
    def link_text(self) -> str:
        return self.phrases.say("Read the full digest")

    def credit(self, model: str) -> str:
        """`model` is its name, escaped for the format."""
        return self.phrases.say(
            "Written by the model {model} and checked against the record, which gives the figures and links.",
            model=model,
        )

    def shorter(self) -> "Document":
        """Without the line that matters least. Raises ValueError when none is left."""
        shorter = replace(self, lines_left_out=self.lines_left_out + 1)
        if self.shares:
            return replace(self, shares=())
        if groups := self.folded or self.groups:
            *others, last = groups
            rest = (*others, structs.replace(last, lines=last.lines[:-1])) if last.lines[1:] else tuple(others)
            shorter = replace(shorter, warnings_left_out=self.warnings_left_out + (last.role in _WARNINGS))
            return replace(shorter, folded=rest) if self.folded else replace(shorter, groups=rest)
        if self.closing:
            return replace(shorter, closing=self.closing[:-1])
        if self.note:
            return replace(shorter, note=self.note[:-1])
        if self.lead:
            return replace(shorter, lead=self.lead[:-1])
        raise ValueError("a digest's title and figures do not fit")


class Prose:
    """Links sentences to the changes of some digests. Hidden changes are unknown to it, so nothing can cite them."""

    def __init__(self, digests: Iterable[Digest], links: Links) -> None:
        self.links = links
        self._entries = {entry.id: entry for digest in digests for entry in digest.by_id.values() if not entry.hidden}

    @classmethod
    def outside_github(
        cls, digests: Iterable[Digest], repositories: Sequence[Repository], posts: Mapping[str, str] = {}
    ) -> "Prose":
        home = repositories[0].name if len(repositories) == 1 else None
        return cls(digests, Links(repositories, home=home, quiet=False, posts=posts))

    def entries(self, ids: Iterable[str]) -> list[Entry]:
        return [self._entries[id_] for id_ in ids if id_ in self._entries]

    def document(self, digest: Digest, narrative: Narrative) -> Document:
        note = shortened(digest.note or "", _LONGEST_NOTE).splitlines()
        return Document(
            digest.title,
            note=tuple(self._note_line(line, digest.note_may_link) for line in note if line.strip()),
            lead=self.lines(narrative.lead),
            groups=self._groups(narrative.sections),
            closing=self.lines(narrative.closing),
            folded=self._groups(narrative.folded),
            model=narrative.model,
            language=narrative.language,
            shares=narrative.shares,
        )

    def lines(self, sentences: Iterable[Sentence]) -> tuple[Line, ...]:
        return tuple(map(self.line, sentences))

    def line(self, said: Sentence) -> Line:
        return tuple(span for part in said.parts for span in self._spans(part))

    def citation(self, ids: Iterable[str], by: str = "", most: int = MOST_LINKS) -> Line:
        """The first few changes in brackets, and an ellipsis if there are more."""
        entries = self.entries(ids)
        if not entries:
            return ()
        shown = entries if len(entries) <= most else entries[: most - 1]
        spans, opening = [Span(" ")], f"({by}, " if by else "("
        for entry in shown:
            spans += [Span(opening if entry is shown[0] else ", ", in_citation=True), self.reference(entry)]
        return (*spans, Span(", …)" if len(entries) > len(shown) else ")", in_citation=True))

    def reference(self, entry: Entry) -> Span:
        change = entry.change
        return Span(self.links.label(change), url=self.links.change(change), in_citation=True, about=entry.title)

    def _groups(self, sections: Iterable[Section]) -> tuple[Group, ...]:
        return tuple(
            Group(each.role, each.heading, self.line(each.label or sentence()), self.lines(_named_once(each.sentences)))
            for each in sections
            if each.sentences
        )

    def _spans(self, part: Span | Cite) -> Line:
        if isinstance(part, Cite):
            return self.citation(part.changes, ", ".join(filter(None, (part.tag, part.by))), part.most)
        if part.repository:
            return (structs.replace(part, url=self.links.within(part.repository, part.path)),)
        return (structs.replace(part, url=self.links.release(part.release, part.path)) if part.release else part,)

    def _note_line(self, text: str, may_link: bool) -> Line:
        """A maintainer's own words. A web address in them is a link that shows where it leads."""
        return tuple(
            Span(piece, code=True, url=self.links.post(piece)) if position % 2 and may_link else Span(piece)
            for position, piece in enumerate(_ADDRESS.split(text))
            if piece
        )


def _named_once(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """A run of lines by one author names them on the first."""
    named = ""
    for said in sentences:
        parts = []
        for part in said.parts:
            parts.append(structs.replace(part, by="") if isinstance(part, Cite) and part.by == named else part)
            named = part.by if isinstance(part, Cite) else named
        yield Sentence(tuple(parts))


def digest_document(digest: Digest, narrative: Narrative, url: str | None = None) -> Document:
    return replace(Prose.outside_github([digest], digest.repositories).document(digest, narrative), url=url)


def paragraph(lines: Sequence[Line]) -> Line:
    return tuple(span for line in lines for span in (Span(" "), *line))[1:]


def by_heading(groups: Iterable[Group]) -> Iterator[tuple[str, list[Group]]]:
    """Neighbours with one heading stand under it together."""
    return ((heading, list(together)) for heading, together in groupby(groups, attrgetter("heading")))

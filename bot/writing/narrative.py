"""A digest's words. They hold no markup: renderers escape every span and make every link."""

from typing import Literal

from msgspec import Struct

from bot.domain.change import Release

MOST_LINKS = 4


class Span(Struct, frozen=True):
    """Text in one style. It is as its author typed it, so each format must escape it."""

    text: str
    code: bool = False
    strong: bool = False
    release: Release | None = None
    """The release whose page it links to."""
    path: str | None = None
    """With `release`, it links instead to this file or folder as it stood in that release."""
    repository: str | None = None
    """The one whose own digest it links to, or whose `path` as it stands today."""
    url: str | None = None
    """This and the following are set only in a document."""
    in_citation: bool = False
    about: str | None = None
    """The title of the change that it names."""


class Cite(Struct, frozen=True):
    """Links to changes, shown in brackets at this point of the sentence."""

    changes: tuple[str, ...]
    by: str = ""
    """Their authors' names, which stand first in the brackets."""
    most: int = MOST_LINKS
    tag: str = ""
    """Of the release that holds them. It stands before the names."""


class Sentence(Struct, frozen=True):
    parts: tuple[Span | Cite, ...]
    basis: tuple[str, ...] = ()
    """The changes behind a summary that rests on too many to link."""

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Span))

    @property
    def cited(self) -> tuple[str, ...]:
        return tuple(id_ for part in self.parts if isinstance(part, Cite) for id_ in part.changes)

    @property
    def changes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.cited, *self.basis)))


class Section(Struct, frozen=True):
    """Neighbours with one heading are shown under it together, each after its `label`."""

    role: Literal["security", "upgrade", "highlights", "theme", "delivered", "fixed", "skills"]
    heading: str
    sentences: tuple[Sentence, ...]
    label: Sentence | None = None


class ToldHighlight(Struct, frozen=True):
    title: str
    reason: str | None
    changes: tuple[str, ...]


class Narrative(Struct, frozen=True):
    lead: tuple[Sentence, ...]
    sections: tuple[Section, ...] = ()
    closing: tuple[Sentence, ...] = ()
    folded: tuple[Section, ...] = ()
    """The security and upgrade notes that found no room above the fold."""
    highlights: tuple[ToldHighlight, ...] = ()
    """The highlights once more, as data."""
    model: str | None = None
    """The model that wrote it; None for the built-in writer."""
    language: str = "en"
    shares: tuple[tuple[str, int], ...] = ()
    """Where the work went, in changes, for a chart."""

    @property
    def lines(self) -> list[Sentence]:
        """Those of its lists above the fold."""
        return [line for section in self.sections for line in section.sentences]

"""A digest's words. They hold no markup: renderers escape every span and make every link."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    style: Literal["text", "code", "strong"] = "text"


@dataclass(frozen=True, slots=True)
class Cite:
    """Links to changes, shown in brackets at this point of the sentence."""

    changes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Sentence:
    parts: tuple[Span | Cite, ...]
    basis: tuple[str, ...] = ()
    """The changes behind a summary that rests on too many to link."""

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Span))

    @property
    def changes(self) -> tuple[str, ...]:
        cited = (id_ for part in self.parts if isinstance(part, Cite) for id_ in part.changes)
        return tuple(dict.fromkeys((*cited, *self.basis)))


@dataclass(frozen=True, slots=True)
class Section:
    role: Literal["upgrade", "work", "other", "impact"]
    heading: str
    sentences: tuple[Sentence, ...]


@dataclass(frozen=True, slots=True)
class Narrative:
    lead: tuple[Sentence, ...]
    sections: tuple[Section, ...] = ()
    model: str | None = None
    """The model that wrote it; None for the built-in writer."""

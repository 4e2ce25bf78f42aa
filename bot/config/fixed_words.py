"""Fixed words as people write them, and the nearest one when they miss."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from bot.config.digest_yml import DigestKind, Kind, Medium, Readers, Schedule, Style, Weekday

_Word = TypeVar("_Word", bound=str)
_QUOTED_LENGTH = 60


class Vocabulary(Generic[_Word]):
    def __init__(self, words: Mapping[_Word, Iterable[str]]) -> None:
        self.words = tuple(words)
        self._spellings = {_fold(other): word for word, others in words.items() for other in others}
        self._spellings |= {_fold(word): word for word in words}

    def find(self, text: str) -> _Word | None:
        return self._spellings.get(_fold(text))

    def nearest(self, text: str, *, cutoff: float = 0.6) -> _Word | None:
        close = difflib.get_close_matches(_fold(text[:_QUOTED_LENGTH]), self._spellings, n=1, cutoff=cutoff)
        return self._spellings[close[0]] if close else None

    def advice(self, text: str) -> str:
        nearest = self.nearest(text)
        return f'did you mean "{nearest}"?' if nearest else f"use one of {', '.join(self.words)}"


def quoted(text: str) -> str:
    """A user's text for a one-line message: short, and with invisible characters made visible."""
    shown = text if len(text) <= _QUOTED_LENGTH else f"{text[:_QUOTED_LENGTH]}…"
    return '"' + "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in shown) + '"'


def _fold(text: str) -> str:
    return re.sub(r"[ _-]", "", unicodedata.normalize("NFKC", text).casefold())


_SYNONYMS = tomllib.loads(Path(__file__).with_name("synonyms.toml").read_text("utf-8"))
KINDS: Vocabulary[Kind] = Vocabulary(_SYNONYMS["kind"])
STYLES: Vocabulary[Style] = Vocabulary(_SYNONYMS["style"])
_OTHERS = {DigestKind: "scope", Readers: "audience", Schedule: "schedule", Weekday: "weekday", Medium: "medium"}
VOCABULARIES: dict[Any, Vocabulary[Any]] = {kind: Vocabulary(_SYNONYMS[name]) for kind, name in _OTHERS.items()}
VOCABULARIES |= {Kind: KINDS, Style: STYLES}

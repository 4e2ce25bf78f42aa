"""A period that tags bound, such as `v1.2.0..v1.3.0`. Ancestry decides what is in it, and dates do not."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from typing import TYPE_CHECKING

from bot.domain.period import Period
from bot.errors import InputError

if TYPE_CHECKING:  # the command line's help would wait for it
    from bot.domain.change import Change, Release

_UNKNOWN = datetime.fromtimestamp(0, UTC)
_TAG = r"[\w@](?:[\w@+/-]|\.(?!\.)){0,199}"
_RANGE = re.compile(rf"(?P<first>{_TAG})?(?P<dots>\.{{2,3}})?(?P<last>(?(dots){_TAG}))?", re.ASCII)


@dataclass(frozen=True)
class Contents:
    """What a repository's history showed a range to hold."""

    changes: frozenset[str] = frozenset()
    """Their ids."""
    tags: frozenset[str] = frozenset()
    start: datetime = _UNKNOWN
    end: datetime = _UNKNOWN


@dataclass(frozen=True)
class TagRange(Period):
    """As it is typed, it has no `contents`: `history.release_range` finds them."""

    kind = "release"
    base: str | None
    """None for the release before `tag`."""
    tag: str | None
    """None for the default branch's head."""
    contents: Contents = field(default=Contents(), compare=False)

    @classmethod
    def parse(cls, text: str) -> "TagRange | None":
        """None for text that cannot name tags."""
        match = _RANGE.fullmatch(text.strip())
        if not match or not (match["first"] or match["last"]) or text.endswith("/draft"):
            return None
        if not match["first"]:
            raise InputError(f"{match[0]} does not say where it begins; write {match['last']} for that release")
        return cls(match["first"], match["last"] or None) if match["dots"] else cls(None, match["first"])

    def __str__(self) -> str:
        return f"{self.base}..{self.tag or ''}" if self.base else self.tag or ""

    @property
    def first_day(self) -> date:
        return self.contents.start.date()

    @property
    def last_day(self) -> date:
        return self.contents.end.date()

    @property
    def label(self) -> str:
        return str(self) if self.tag else f"Since {self.base}"

    @property
    def phrase(self) -> str:
        return str(self) if self.tag else f"the work since {self.base}"

    def start(self, zone: tzinfo) -> datetime:
        return self.contents.start

    def end(self, zone: tzinfo) -> datetime:
        return self.contents.end

    def changes(self, among: Iterable["Change"], zone: tzinfo) -> list["Change"]:
        return [change for change in among if change.id in self.contents.changes]

    def releases(self, among: Iterable["Release"], zone: tzinfo) -> list["Release"]:
        return [release for release in among if release.tag in self.contents.tags]

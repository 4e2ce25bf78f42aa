from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from bot.config.digest_yml import Hide, Kind
from bot.domain.change import Person

Place = Kind | Literal["security", "breaking"]
"""Where `/digest move` can put a change."""


@dataclass(frozen=True)
class Remark:
    """Words of someone without write access. Only a fold of the post shows them, quoted and under their name."""

    author: Person
    text: str
    change: str | None = None
    """The id of the change that they are about. None for a note on the whole digest."""


@dataclass(frozen=True)
class Corrections:
    """What people have said about a digest in comments. Changes are named by id; unknown ids are ignored."""

    kinds: Mapping[str, Place] = field(default_factory=dict)
    titles: Mapping[str, str] = field(default_factory=dict)
    reasons: Mapping[str, str] = field(default_factory=dict)
    """An empty one removes the quoted reason."""
    credits: Mapping[str, Person] = field(default_factory=dict)
    hidden: frozenset[str] = frozenset()
    shown: frozenset[str] = frozenset()
    """Those that were brought back, which no standing rule hides."""
    hide: Hide = field(default_factory=Hide)
    """What the standing rules hide."""
    highlighted: frozenset[str] = frozenset()
    folded: frozenset[str] = frozenset()
    """Those that stay in the list, and are no highlights."""
    groups: tuple[frozenset[str], ...] = ()
    ungrouped: frozenset[str] = frozenset()
    note: str | None = None
    note_may_link: bool = False
    """Whether someone with write access wrote it."""
    remarks: tuple[Remark, ...] = ()

    @cached_property
    def changes(self) -> frozenset[str]:
        """Those that they alter."""
        placed = self.hidden | self.highlighted | self.folded
        return placed.union(self.kinds, self.titles, self.reasons, self.credits, *self.groups)


NO_CORRECTIONS = Corrections()

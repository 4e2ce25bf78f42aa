"""Evidence that is not recorded, and is fetched only for a model."""

from dataclasses import replace
from typing import Protocol

from bot.analysis.classify.file_roles import role
from bot.analysis.digest import Entry
from bot.domain.change import Change

_CHARACTERS_IN_A_LINE = 60
_RANKS = {"docs": 0, "code": 1, "test": 3}
_RANK_OF_OTHERS = 2


class Lookups(Protocol):
    """Each is empty where it cannot be had."""

    async def description(self, repository: str) -> str:
        """What the project says it is."""

    async def diff(self, change: Change, limit: int) -> str:
        """At most `limit` characters about `change.files`."""


def telling_part(entry: Entry, characters: int) -> Change:
    """The change with the files whose diffs fill about that room. Documentation says best what users must know."""
    ranked = sorted(entry.change.files, key=lambda file: (_RANKS.get(role(file.path), _RANK_OF_OTHERS), -file.added))
    lines = characters // _CHARACTERS_IN_A_LINE
    files = []
    for file in ranked:
        if file.added and file.added + file.deleted <= lines:
            files.append(file)
            lines -= file.added + file.deleted
    return replace(entry.change, files=tuple(files or ranked[:1]))

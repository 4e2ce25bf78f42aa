"""What can be asked of a repository, whether a clone answers or GitHub does.

A revision is a tag, a commit id or `HEAD`, the default branch's tip. A `^` after it names the first parent.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from enum import Enum, auto
from typing import Protocol

from bot.domain.change import Change, FileChange, Release
from bot.domain.period import TAG

Place = tuple[str, str]
"""A revision, and a path in it."""
Diff = dict[str, str]
"""Each changed file's hunks, by path. A file that is binary, or too large for GitHub to show, has none."""

_REVISION = re.compile(rf"{TAG}\^?")


class ReadFailed(Exception):
    """The repository gave no answer."""


class NoText(Enum):
    MISSING = auto()
    NOT_UTF8 = auto()
    UNAVAILABLE = auto()
    """A partial clone lists the file and lacks its content."""


class RepositoryReader(Protocol):
    """Each method may raise ReadFailed. Revisions and paths may be anybody's text."""

    async def description(self) -> str:
        """What the project says it is. Empty where it says nothing."""

    async def files(self, places: Iterable[Place]) -> dict[Place, str | NoText]:
        """GitHub gives only the start of a very long file."""

    async def folders(self, places: Iterable[Place]) -> dict[Place, list[str] | None]:
        """The names in each, those of folders ending in `/`. None for no such folder. The root's path is empty."""

    async def paths(self, revision: str) -> list[str]:
        """Of every file. GitHub stops at 100,000."""

    async def diff(self, change: Change, paths: Collection[str] = ()) -> Diff:
        """Of these files, or else of all."""

    async def commit_diffs(self, shas: Sequence[str]) -> dict[str, Diff]:
        """Each commit against its first parent."""

    async def changed_files(self, shas: Sequence[str]) -> dict[str, Sequence[FileChange]]:
        """Each commit against its first parent."""

    async def commit_at(self, moment: datetime, branch: str = "HEAD") -> str | None:
        """Where the branch stood just before then."""

    async def tags(self) -> list[Release]:
        """Oldest first and without their notes: the releases, and the tags that name a version."""

    async def release_texts(self, tags: Sequence[str]) -> list[str]:
        """For each, the text of its release on GitHub, or else the tag's own message."""

    async def commits_between(self, base: str, last: str, most: int = 500) -> dict[str, str] | None:
        """By id, the messages of the oldest that `last` contains and `base` does not. None if either is unknown."""


def is_revision(text: str) -> bool:
    """Keeps out git's other notations, which search messages and read reflogs, and what would pass for an option."""
    return bool(_REVISION.fullmatch(text))


def is_place(place: Place) -> bool:
    revision, path = place
    return is_revision(revision) and path.isprintable() and {".", ".."}.isdisjoint(path.split("/"))


def text_of(file: str | NoText) -> str:
    return file if isinstance(file, str) else ""

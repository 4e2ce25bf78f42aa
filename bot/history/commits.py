"""The commit graph as both readers fetch it, with values that a database and a calendar accept."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct

from bot.history.identities import Identity

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_LONGEST_NAME = 200
YEAR_3000 = 32_503_680_000


def clean_text(text: str) -> str:
    """Without NUL and halves of surrogate pairs."""
    return _UNSTORABLE.sub("", text)


def clean_name(name: str) -> str:
    return clean_text(name[:_LONGEST_NAME])


def clean_time(seconds: float) -> int:
    """Far enough from the calendar's ends that months can be added and time zones applied."""
    return int(min(max(seconds, 0), YEAR_3000))


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(clean_time(seconds), UTC)


def seconds_of(iso_time: str) -> int:
    try:
        return clean_time(datetime.fromisoformat(iso_time).timestamp())
    except ValueError:  # git takes years of five digits
        return YEAR_3000


class Pull(NamedTuple):
    """A merged pull request that GitHub ties to a commit. A clone knows of none."""

    number: int
    base: str
    merge_sha: str | None
    merge_time: int | None


class Commit(Struct, array_like=True, gc=False):
    sha: str
    parents: list[str]
    time: int
    author: Identity
    subject: str
    authored: int
    picked_from: Sequence[str] = ()
    """The commits that its message calls it a copy of."""
    pulls: Sequence[Pull] = ()
    coauthors: Sequence[Identity] = ()
    """This and the following are read only from a clone."""
    reviewers: Sequence[Identity] = ()
    mentions_revert: bool = False


Graph = Mapping[str, Commit]
"""Commits by id. Read from GitHub, it lacks the older ones."""


class Ancestor(NamedTuple):
    """As much of a commit as tells which releases contain it."""

    parents: list[str]
    time: int
    originals: list[str]
    """Its `names_of_original`."""


Parents = Mapping[str, Commit | Ancestor]


@dataclass(frozen=True, slots=True)
class Branch:
    name: str
    tip: str


class Landing(Struct, eq=False):
    """The commits that are one change."""

    commit: Commit
    via: Commit
    """What put it on a counted branch: `commit` itself, or a merge that brought several changes."""
    branch: str | None
    time: int
    pull: Pull | None = None
    number: int | None = None
    """The pull request that GitHub names, or else the one that a subject claims."""
    merged: Sequence[Commit] = ()
    """Its own commits that it merged, oldest first: neither another pull request's nor another project's."""
    octopus: Commit | None = None
    """The merge of several branches, of which `commit` is one's tip."""
    part_of: int | None = None
    imported: str | None = None
    carries: bool = False
    """True for a merge that is no change itself, such as that of `develop` for a release."""

    @property
    def work(self) -> list[Commit]:
        """`merged`, without the merges that only kept the branch up to date."""
        return [commit for commit in self.merged if len(commit.parents) < 2]

    @property
    def diffed(self) -> list[Commit]:
        """The commits whose differences from their first parents add up to the change."""
        return self.work if self.octopus else [self.commit]


def first_parents(graph: Parents, tip: str | None) -> Iterator[str]:
    """Newest first."""
    while tip and tip in graph:
        yield tip
        tip = next(iter(graph[tip].parents), None)


def reachable(graph: Parents, tips: Iterable[str]) -> set[str]:
    found = set()
    unread = list(tips)
    while unread:
        if (sha := unread.pop()) in graph and sha not in found:
            found.add(sha)
            unread += graph[sha].parents
    return found


def stored_originals(graph: Mapping[str, Ancestor], shas: Sequence[str]) -> dict[str, list[str]]:
    return {sha: graph[sha].originals for sha in shas}


def open_ends(graph: Parents, tips: Mapping[str, int]) -> list[tuple[str, int]]:
    """The commits that the tips lead to and the graph lacks, newest first, each with the latest time it can have."""
    behind = {parent: graph[sha].time for sha in sorted(reachable(graph, tips)) for parent in graph[sha].parents}
    ends = [(sha, time) for sha, time in {**tips, **behind}.items() if sha not in graph]
    return sorted(ends, key=lambda end: end[1], reverse=True)

"""The commit graph, reduced to what landed on the counted branches."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.digest.identities import Identity
from bot.git.clone import Clone
from bot.git.refs import Branch


class Commit(NamedTuple):
    sha: str
    parents: list[str]
    time: int
    author: Identity
    subject: str


@dataclass(slots=True, eq=False)
class Landing:
    """A commit on a counted branch."""

    commit: Commit
    branch: str | None
    merged: Sequence[Commit] = ()
    """The commits that it brought in, oldest first."""


def read_graph(clone: Clone, branches: Sequence[Branch]) -> dict[str, Commit]:
    """All of it: dates do not always rise along a branch, so no date is a safe place to stop."""
    layout = "--format=%x00%P%x00%ct%x00%an%x00%ae%x00%s%x00"
    fields = clone.read("rev-list", layout, "--stdin", lines=(branch.tip for branch in branches)).split("\0")
    graph = {}
    for header, parents, time, name, email, subject in zip(*[iter(fields)] * 6, strict=False):
        sha = header.split()[1]
        graph[sha] = Commit(sha, parents.split(), int(time) if time.isdigit() else 0, Identity(name, email), subject)
    return graph


def find_landings(graph: dict[str, Commit], branches: Sequence[Branch]) -> list[Landing]:
    """Oldest first. Every commit belongs to one landing, or to a merge that only joined counted work."""
    seen: set[str] = set()
    landings = []
    for branch in branches:
        name = None if branch is branches[0] else branch.name
        landings += [Landing(commit, name) for commit in _line(graph, branch.tip, _sync_pattern(branch.name), seen)]
    landings.sort(key=lambda landing: landing.commit.time)
    for landing in landings:
        if len(landing.commit.parents) > 1:
            landing.merged = _brought_in(graph, landing.commit, seen)
    return [landing for landing in landings if len(landing.commit.parents) < 2 or landing.merged]


def _sync_pattern(branch: str) -> re.Pattern[str]:
    """Merges whose second parent is the branch's own history: a `git pull`, or a topic that caught up and was pushed."""
    name = re.escape(branch)
    return re.compile(
        rf"Merge (?:remote-tracking )?branch '(?:(?:refs/)?(?:remotes/)?origin/)?{name}'(?! of \S*upstream)"
    )


def _line(graph: dict[str, Commit], tip: str, sync: re.Pattern[str], seen: set[str]) -> list[Commit]:
    """First parents, and the history that a merge hid behind its second."""
    found: list[Commit] = []
    starts = [tip]
    while starts:
        for commit in _first_parents(graph, starts.pop(), seen):
            if len(commit.parents) > 1 and (sync.match(commit.subject) or _is_rollup(graph, commit)):
                starts.append(commit.parents[1])
            found.append(commit)
    return found[::-1]


def _is_rollup(graph: dict[str, Commit], merge: Commit) -> bool:
    """Several pull requests that were tested and landed together."""
    return graph[merge.parents[1]].subject.startswith("Rollup merge of #")


def _first_parents(graph: dict[str, Commit], sha: str | None, seen: set[str]) -> Iterator[Commit]:
    while sha is not None and sha not in seen:
        seen.add(sha)
        yield graph[sha]
        sha = next(iter(graph[sha].parents), None)


def _brought_in(graph: dict[str, Commit], merge: Commit, seen: set[str]) -> list[Commit]:
    found: list[Commit] = []
    starts = merge.parents[1:]
    while starts:
        commits = list(_first_parents(graph, starts.pop(), seen))
        starts += [parent for commit in commits for parent in commit.parents[1:]]
        found += commits
    return sorted(reversed(found), key=lambda commit: commit.time)

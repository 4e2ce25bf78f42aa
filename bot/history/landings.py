"""Which commits are one change, and when and where it landed. Each commit belongs to one landing at most."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from math import inf

from msgspec.structs import replace

from bot.history.commit_messages import batch_numbers, merge_subject, subject_number, subtree_folder
from bot.history.commits import Branch, Commit, Graph, Landing, Pull
from bot.text.globs import matches_name

# A pull request into another's branch is opened soon after it. A number far beyond is another repository's.
FURTHEST_STACKED = 500
_FEWEST_REPLAYED = 30
_FEWEST_PIECES_OF_WORK = 5
_PAUSE_IN_A_REPLAY = 600
_AGE_WHEN_REPLAYED = 30 * 86_400
_DEFAULT_NAMES = ("main", "master")
_DEVELOPMENT_LINE = re.compile(r"stable|dev(?:elop(?:ment)?)?|next|staging")
_LONG_LIVED = re.compile(rf"{_DEVELOPMENT_LINE.pattern}|release\b.*|v?[0-9]+\.[0-9x]+\b.*")
"""Such a branch gathers many pieces of work, if only for one release, where a topic branch holds one."""
_BRANCH_MERGE = re.compile(r"Merge (?:remote-tracking |remote )?branch '(?:(?:refs/)?(?:remotes/)?origin/)?([^']+)'")
_UPDATES_FORK = re.compile(
    r"Merge (?:remote-tracking )?(?:branch|tag) '(?:(?:\S+/)?upstream/\S+|[\w-]+:(?:main|master))'"
    r"|Merge branch '(?:main|master)' of \S*upstream"
)


def find_landings(
    graph: Graph,
    branches: Sequence[Branch],
    *,
    owner: str = "",
    counted: Collection[str] = (),
    cut_off: Collection[str] = (),
) -> list[Landing]:
    """Oldest first. The default branch is given first, `counted` has the globs of the others.

    `cut_off` are the commits that only seem to have no parents, in a shallow clone.
    """
    if not branches:
        return []
    finder, default = _Finder(graph, branches, owner, counted, cut_off), branches[0].name
    landings = list(finder.landings(finder.default_line, default, None))
    _redate_replayed(landings)
    for branch in (each for each in branches if each.name != default):
        landings += finder.landings(line(graph, [branch.tip], branch.name, finder.seen), branch.name, branch.name)
    return sorted(landings, key=lambda landing: landing.time)


def line(graph: Graph, tips: Iterable[str], branch: str, seen: set[str]) -> list[Commit]:
    """The unseen commits that were made on the branch itself, each after its parents. They are added to `seen`."""
    found: list[Commit] = []
    stack: list[str | Commit] = list(tips)
    while stack:
        top = stack.pop()
        if not isinstance(top, str):  # its parents are done
            found.append(top)
        elif top in graph and top not in seen:
            seen.add(top)
            stack.append(commit := graph[top])
            stack += reversed(line_parents(commit, branch))
    return found


def line_parents(commit: Commit, branch: str) -> list[str]:
    """The first; but a merge that only catches up has the branch's own work on both sides."""
    return commit.parents if len(commit.parents) < 2 or _catches_up(commit.subject, branch) else commit.parents[:1]


def _catches_up(subject: str, branch: str) -> bool:
    """Whether it merges the branch into itself, as `git pull` does, or a topic that caught up and was then pushed."""
    merge, names = _BRANCH_MERGE.match(subject), (branch, "master" if branch == "main" else None)
    return merge is not None and merge[1] in names and not _UPDATES_FORK.match(subject)


class _Finder:
    def __init__(
        self, graph: Graph, branches: Sequence[Branch], owner: str, counted: Collection[str], cut_off: Collection[str]
    ) -> None:
        self.graph, self.owner, self.counted, self.cut_off = graph, owner.lower(), counted, cut_off
        self.seen: set[str] = set()
        default = branches[0].name
        self.default_line = line(graph, [each.tip for each in branches if each.name == default], default, self.seen)
        others = (line(graph, [each.tip], each.name, set(self.seen)) for each in branches if each.name != default)
        self.on_counted_line = {commit.sha for commits in others for commit in commits}
        self.subjects = {commit.subject for commit in self.default_line}
        self.copied = {sha for commit in self.default_line for sha in (commit.sha, *commit.picked_from)}
        """The default branch's own commits, and those that they were picked from."""

    def landings(self, commits: Sequence[Commit], name: str, branch: str | None) -> Iterator[Landing]:
        for commit in commits:
            pull = _pull_on_line(commit, name) if commit.pulls else None
            pending = [Landing(commit, commit, branch, commit.time, pull, _number(commit, pull))]
            while pending:
                landing = pending.pop()
                if len(landing.commit.parents) > 2:
                    yield from self._branches_of_octopus(landing)
                    continue
                if len(landing.commit.parents) == 2:
                    pending += self._unfold(landing)[::-1]
                yield landing

    def _unfold(self, landing: Landing) -> list[Landing]:
        """Fills in what the merge's own work is, and returns the other changes that it brought."""
        merge = landing.commit
        tip = merge.parents[1]
        if tip in self.seen:
            landing.carries = True
            return []
        head = _merged_branch(merge)
        # Merged by hand, a `main` that is not ours is that of the project which this one was forked from.
        is_upstream = head in _DEFAULT_NAMES and landing.number is None
        landing.imported = "" if is_upstream else self._imported_folder(merge)
        if landing.imported is not None:
            self._claim_all(tip)
            return []
        side = line(self.graph, [tip], head, self.seen)
        nested = {commit.sha for commit in side if self._is_other_pull(commit, landing, head)}
        if self._gathers_pulls(landing, head, side) or self._only_carries(landing, head, side, nested):
            landing.carries = True
            return [self._delivered(commit, landing, head) for commit in side if not self._is_copy(commit)]
        self._take(landing, [commit for commit in side if commit.sha not in nested])
        if landing.imported == "" and not landing.merged:
            return []
        if merge is not landing.via or landing.branch:
            landing.carries = not nested and self._only_catches_up(landing)
        parts = (self._delivered(commit, landing, head) for commit in side if commit.sha in nested)
        return [replace(part, part_of=landing.number) for part in parts]

    def _gathers_pulls(self, landing: Landing, head: str, side: Sequence[Commit]) -> bool:
        """Our own branch with many pull requests by several people is a line of development, whatever its name."""
        if len(side) < _FEWEST_PIECES_OF_WORK or self._is_root(side[0]) or head in _DEFAULT_NAMES:
            return False
        authors = {}
        for commit in (each for each in side if not self._is_copy(each)):
            if (number := _number(commit, _pull_that_made(commit))) not in (None, landing.number):
                work = self.graph.get(commit.parents[-1], commit) if len(commit.parents) > 1 else commit
                authors[number] = work.author
        return len(authors) >= _FEWEST_PIECES_OF_WORK and len({*authors.values()}) > 1 and self._is_our_branch(landing)

    def _only_carries(self, landing: Landing, head: str, side: Sequence[Commit], nested: Collection[str]) -> bool:
        if not side or self._is_root(side[0]) or head in _DEFAULT_NAMES:
            return False
        if side[-1].subject.startswith("Rollup merge of #"):
            return True
        if not nested and all(map(self._is_copy, side)):
            return True
        # A merge-up that needed a branch of its own, to settle conflicts on.
        if all(len(each.parents) > 1 and _LONG_LIVED.fullmatch(_merged_branch(each)) for each in side):
            return True
        is_long_lived = bool(_LONG_LIVED.fullmatch(head))
        if landing.number is None:
            return bool(nested) or is_long_lived or self._is_counted(head)
        if nested:
            return is_long_lived or all(commit.sha in nested or len(commit.parents) > 1 for commit in side)
        is_shared = _DEVELOPMENT_LINE.fullmatch(head) and len({commit.author for commit in side}) > 1
        return (is_shared or (is_long_lived and self._is_counted(head))) and self._is_our_branch(landing)

    def _only_catches_up(self, landing: Landing) -> bool:
        """Whether all that it merged is merges of work that already counts."""
        is_whole = all(parent in self.graph for commit in landing.merged for parent in commit.parents)
        return bool(landing.merged) and is_whole and not landing.work and landing.imported is None

    def _is_other_pull(self, commit: Commit, host: Landing, head: str) -> bool:
        """Whether a commit on a merged branch is a pull request that was merged into that branch."""
        if commit.pulls:
            made = _pull_that_made(commit)
            return made is not None and made.number != host.number
        number = subject_number(commit.subject)
        if number is None or number == host.number or head in _DEFAULT_NAMES or self._is_copy(commit):
            return False
        if host.number is not None and 0 < number - host.number <= FURTHEST_STACKED:
            return True
        # A fork numbers its own pull requests, and in a topic `(#12)` often names the issue.
        return self._is_our_branch(host) and (len(commit.parents) > 1 or bool(_LONG_LIVED.fullmatch(head)))

    def _is_copy(self, commit: Commit) -> bool:
        """Whether it was cherry-picked to or from the default branch, which it now reaches a second time."""
        is_same_pull = commit.subject in self.subjects and bool(subject_number(commit.subject))
        is_picked = not self.copied.isdisjoint([commit.sha, *commit.picked_from])
        return len(commit.parents) < 2 and (is_same_pull or is_picked)

    def _delivered(self, commit: Commit, host: Landing, head: str) -> Landing:
        """It lands with the merge, unless it already counted where it was made."""
        pull = _pull_that_made(commit)
        if pull and pull.number == host.number:
            pull = None
        counted = commit.sha in self.on_counted_line or self._is_counted(pull.base if pull else head)
        time = commit.time if counted else host.time
        return Landing(commit, host.via, host.branch, time, pull, _number(commit, pull), part_of=host.part_of)

    def _branches_of_octopus(self, merge: Landing) -> Iterator[Landing]:
        tips, numbers = merge.commit.parents[1:], batch_numbers(merge.commit.subject)
        if len(numbers) != len(tips):
            numbers = []
        for index, tip in enumerate(tips):
            if side := line(self.graph, [tip], "", self.seen):
                number = numbers[index] if numbers else None
                pulls = (*side[-1].pulls, *merge.commit.pulls)
                pull = next((each for each in pulls if each.number == number), None)
                piece = replace(merge, commit=side[-1], pull=pull, number=number, octopus=merge.commit)
                self._take(piece, side)
                yield piece
        yield replace(merge, pull=None, number=None, carries=True)

    def _take(self, landing: Landing, side: list[Commit]) -> None:
        """Makes these commits the landing's own, with all that they merged in turn, short of others' projects."""
        if side and self._is_root(side[0]):
            landing.imported = ""
            self._claim_all(*(parent for commit in side for parent in commit.parents))
            return
        own = list(side)
        for commit in own:  # it grows meanwhile
            for parent in (parent for parent in commit.parents[1:] if parent not in self.seen):
                folder = self._imported_folder(commit)
                if folder == "" and not self._is_our_branch(landing):  # a contributor's upstream is this project
                    folder = None
                more = line(self.graph, [parent], "", self.seen)
                if folder is None and not (more and self._is_root(more[0])):
                    own += more
                elif more:
                    landing.imported = folder or ""
                    self._claim_all(*(parent for each in more for parent in each.parents))
        landing.merged = sorted(own, key=lambda commit: commit.time)

    def _imported_folder(self, merge: Commit) -> str | None:
        """What its subject, or that of the squashed subtree that it merges, tells of an import."""
        tip = self.graph.get(merge.parents[1])
        squashed = subtree_folder(tip.subject) if tip and len(tip.parents) < 2 else None
        return subtree_folder(merge.subject) or squashed or ("" if _UPDATES_FORK.match(merge.subject) else None)

    def _claim_all(self, *tips: str) -> None:
        stack = list(tips)
        while stack:
            stack += [parent for each in line(self.graph, [stack.pop()], "", self.seen) for parent in each.parents[1:]]

    def _is_root(self, commit: Commit) -> bool:
        return not commit.parents and commit.sha not in self.cut_off

    def _is_counted(self, branch: str) -> bool:
        return bool(branch) and matches_name(branch, self.counted)

    def _is_our_branch(self, landing: Landing) -> bool:
        fork = merge_subject(landing.commit.subject).get("owner", "").lower()
        return not fork or not self.owner or fork == self.owner


def _merged_branch(merge: Commit) -> str:
    return merge_subject(merge.subject).get("branch", "").removeprefix("origin/")


def _redate_replayed(landings: Sequence[Landing]) -> None:
    """A tool that rewrites history stamps months of finished work with one day, and keeps the authors' dates.

    Where the numbers go far beyond this repository's, the work was done in another, and is no change of this one.
    """
    runs: list[list[Landing]] = []
    for landing in landings:
        if len(landing.commit.parents) > 1 or landing.pull or landing.via is not landing.commit:
            runs.append([])
        elif runs and runs[-1] and 0 <= landing.time - runs[-1][-1].time <= _PAUSE_IN_A_REPLAY:
            runs[-1].append(landing)
        else:
            runs.append([landing])
    for run in runs:
        old = [each for each in run if each.time - each.commit.authored > _AGE_WHEN_REPLAYED]
        # One person's long branch is also rebased at once, and is news.
        pieces = {each.number or each.commit.author for each in old}
        if len(old) >= _FEWEST_REPLAYED and len(pieces) >= _FEWEST_PIECES_OF_WORK:
            earlier = landings[: landings.index(old[0])]
            highest = max((each.number for each in earlier if each.number and not each.carries), default=inf)
            foreign = (each for each in run if (each.number or 0) > highest + FURTHEST_STACKED)
            foreign_until = max((each.commit.authored for each in foreign), default=-inf)
            for landing in run:
                landing.time = min(landing.time, landing.commit.authored)
                landing.carries |= landing.time <= foreign_until


def _pull_on_line(commit: Commit, branch: str) -> Pull | None:
    """A pull request also counts as merged once its own commits are pushed to its base."""
    if len(commit.parents) > 1 and _catches_up(commit.subject, branch):
        return None
    return _pull_that_made(commit) or next((pull for pull in commit.pulls if pull.base == branch), None)


def _pull_that_made(commit: Commit) -> Pull | None:
    """A commit is also tied to each pull request that passed it on. A rebase merge makes all its commits at once."""
    if not commit.pulls:
        return None
    exact = [pull for pull in commit.pulls if pull.merge_sha == commit.sha]
    return next(iter(exact or [pull for pull in commit.pulls if pull.merge_time == commit.time]), None)


def _number(commit: Commit, pull: Pull | None) -> int | None:
    return pull.number if pull else subject_number(commit.subject)

"""Which releases hold a change. There are three witnesses: ancestry, a copy on a release branch, and a release's notes.

Where a release branch has commits that no witness explains, and one of them could be the change, the answer is unknown.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import filterfalse, takewhile
from math import inf
from typing import NamedTuple

from bot.domain.change import Change, FileChange, Release
from bot.domain.repository_reader import Diff, RepositoryReader
from bot.groups import grouped
from bot.history.cherry_picks import BATCH, UNDOES, is_commit, is_title, names_of, wholly_picked_from, with_doubtful
from bot.history.commits import Parents, first_parents
from bot.history.release_notes import Compute, is_changelog
from bot.history.release_tags import Name, Packages, is_part_of, read_tag, release_order, version_of
from bot.text.fragments import is_fragment

_DAY = 86_400
_MADE_EARLIER = 7 * _DAY
"""A fix is sometimes released from a branch first, and lands on the default branch days later."""
COPIED_WITHIN = 90 * _DAY
"""Only a commit's id or number ties it to an original that is older still."""
_CITED_WITHIN = 183 * _DAY
NUMBERED_WITHIN = 365 * _DAY
SHORT_SHA = 7
_LINES_KEPT = 256
_CITATION = re.compile(
    r"github\.com/(?P<repository>[\w.-]+/[\w.-]+)/(?:pull|issues|commit)/(?P<linked>\w{1,40})"
    r"|(?<![\w/-])(?:#|GH-|[:{](?:pr|pull)[:}]`)(?P<number>\d{1,9})\b(?!\]\()"
    r"|(?<![\w/])(?=[a-f]*\d)(?=\d*[a-f])(?P<sha>[0-9a-f]{7,40})\b"
)

Originals = Callable[[Sequence[str]], Mapping[str, Sequence[str]]]
"""Gives these commits' `names_of_original`."""


class _SideCommit(NamedTuple):
    """One that a release has, and that was not made on the default branch."""

    time: int
    sha: str
    release: Release


class _Claims(NamedTuple):
    """What ancestry tells of each commit in one series."""

    holding: dict[str, Release]
    """The oldest full release that has it, or else the oldest prerelease."""
    previewing: dict[str, Release]
    """The prerelease that had it before any full release."""


class Ledger:
    """`graph` holds the commits of the default branch, whose tip is `head`, and those of the releases.

    With `knows_branch_commits`, each change lists the commits of its pull request, as on GitHub and not in a clone.
    """

    def __init__(
        self,
        repository: str,
        graph: Parents,
        head: str | None,
        releases: Iterable[Release],
        originals: Originals,
        *,
        knows_branch_commits: bool = False,
    ) -> None:
        self.packages = Packages(repository, releases)
        self.files: dict[str, Sequence[FileChange]] = {}
        """Of the unexplained commits, as far as they have been read."""
        self.equal_patches: list[tuple[str, str]] = []
        """Each unexplained commit that was found to be a copy, with its original."""
        self._repository, self._graph, self._originals = repository, graph, originals
        self._knows_branch_commits = knows_branch_commits
        self._mainline = set(first_parents(graph, head))
        self._claimed = cache(self._claim)
        self._claims_in_line = lru_cache(_LINES_KEPT)(self._claim_in_line)
        self._branched = cache(lambda name: list(filter(self.is_on_a_branch, self.packages.series[name])))
        self._packages_of = cache(self.packages.of)
        self._searched_in = cache(self._releases_to_search)
        self._work_in = cache(lambda sha: _work_paths(self.files[sha]))
        self._named: set[str] = set()
        self._on_mainline: defaultdict[str, set[str]] = defaultdict(set)
        self._copies: defaultdict[str, list[_SideCommit]] = defaultdict(list)
        self._unexplained: dict[str, list[_SideCommit]] = {}
        """By their release's tag."""
        self._citing: defaultdict[str, set[Release]] = defaultdict(set)
        self._unreadable_until: dict[str, float] = {}
        """For each release that has been traced, by tag."""

    def of(self, change: Change) -> list[Release] | None:
        """As `Change.released_in` has them."""
        self._trace(self._searched(change))
        names = self._packages_of(change)
        answers = [self._in_series(name, change) for name in names]
        found = sorted((release for answer in answers for release in answer or ()), key=release_order)
        main = self.packages.main_at(change.landed_at)
        if main is not None and main not in names and (with_main := self._claims(main).get(change.sha)):
            if any(is_part_of(each, with_main) for each in found):
                self._trace(self._searched_in(main, change))
                found = self._in_series(main, change) or found
            elif not found or self._came_before_its_package(found[0], with_main):
                return None  # the main product may well ship the package's code
        if not found:
            is_doubtful = (
                not answers or None in answers or (names == [main] and self._may_be_in_a_package(change, names[0]))
            )
            return None if is_doubtful else []
        full = [each for each in found if not each.prerelease]
        return [*full, *self._previewing(change, full[0])] if full else found

    def new_commits(self, releases: Iterable[Release]) -> set[str]:
        """Those that ancestry gives to these releases."""
        tags = {each.tag for each in releases if read_tag(each.tag)}
        names = {self.packages.name_of(tag) for tag in tags}
        claims = (own for name in names for own in self._claimed(name))
        return {sha for own in claims for sha, release in own.items() if release.tag in tags}

    def backported(self, releases: Collection[Release]) -> tuple[set[str], list[str]]:
        """The ids and numbers of what these hold by a copy or by their notes, and their unexplained commits."""
        new = self.new_commits(releases) - self._mainline
        # What a prerelease has belongs to the full release, once that is out.
        series = {self.packages.name_of(each.tag) for each in releases}
        holding = {*releases, *(claims[sha] for claims in map(self._claims, series) for sha in new if sha in claims)}
        self._trace(holding)
        names = {name for name, citing in self._citing.items() if not citing.isdisjoint(releases)}
        for name, copies in self._copies.items():
            if any(copy.sha in new for copy in copies):
                names.update(self._on_mainline.get(name, ()), [name])
        unexplained = (commit.sha for each in holding for commit in self._unexplained.get(each.tag, ()))
        return names, sorted(new.intersection(unexplained))

    def on_branches(self, changes: Sequence[Change]) -> list[Release]:
        """Those whose notes may show that an unexplained commit is a copy of one of these changes."""
        citing = (commit.release for commit, change in self._with_suspects(changes) if _may_be_cited(change, commit))
        return sorted({each.tag: each for each in citing}.values(), key=release_order)

    def is_on_a_branch(self, release: Release) -> bool:
        return release.sha not in self._mainline

    def hear_notes(self, releases: Iterable[Release]) -> None:
        for release in releases:
            for name in cited_in(release.notes, self._repository):
                self._citing[name].add(release)

    def lacking_files(self, changes: Sequence[Change]) -> list[str]:
        """The unexplained commits that could be copies of these changes, and whose files are not read."""
        suspects = {(commit.time, commit.sha) for commit, _ in self._with_suspects(changes)}
        return [sha for _, sha in sorted(suspects) if sha not in self.files]

    def lookalikes(self, changes: Iterable[Change]) -> Iterator[tuple[_SideCommit, Change]]:
        """Unexplained commits that change as many lines of the same files as one of these."""
        by_work = grouped((work, sha) for sha, files in self.files.items() if (work := _work(files)))
        for change in changes if by_work else ():
            alike = {*by_work.get(_work(change.files), ())} - {change.sha}
            for commit in (each for each in (self._suspects(change) if alike else ()) if each.sha in alike):
                is_known = any(commit in self._copies.get(name, ()) for name in names_of(change))
                if not is_known and commit.time - change.landed_at.timestamp() <= COPIED_WITHIN:
                    yield commit, change

    def compare_patches(self, pairs: Iterable[tuple[_SideCommit, Change]], diffs: Mapping[str, Diff]) -> None:
        for commit, change in pairs:
            lines = _changed_lines(diffs[commit.sha])
            if any(lines.values()) and lines == _changed_lines(diffs[change.sha]):
                self._copies[change.sha].append(commit)
                self.equal_patches.append((commit.sha, change.sha))

    def _claims(self, name: Name) -> dict[str, Release]:
        return self._claimed(name).holding

    def _claim(self, name: Name) -> _Claims:
        graph, own = self._graph, self.packages.series[name]
        holding = _claim_commits(graph, [each for each in own if not each.prerelease])

        def was_out(sha: str, preview: Release) -> bool:
            return sha in holding and _age(graph, holding[sha]) < _age(graph, preview)

        previewing = _claim_commits(graph, [each for each in own if each.prerelease], was_out)
        holding |= {sha: release for sha, release in previewing.items() if sha not in holding}
        return _Claims(holding, previewing)

    def _previewing(self, change: Change, full: Release) -> list[Release]:
        """The prerelease that had it first, if one did."""
        copies = (each for name in names_of(change) for each in self._copies.get(name, ()) if each.release == full)
        previewing = self._claimed(self.packages.name_of(full.tag)).previewing
        previews = filter(None, map(previewing.get, (change.sha, *(each.sha for each in copies))))
        return sorted((each for each in previews if each.published_at < full.published_at), key=release_order)[:1]

    def _came_before_its_package(self, own: Release, main: Release) -> bool:
        before = takewhile(lambda each: each != own, self.packages.series[self.packages.name_of(own.tag)])
        return all(each.prerelease for each in before) and main.published_at < own.published_at

    def _may_be_in_a_package(self, change: Change, main: Name) -> bool:
        """Whether another series has it, which it touches or which has lately been livelier than the main one."""
        since = change.landed_at.timestamp() - NUMBERED_WITHIN
        made = {name: len(own) - bisect_left(own, since, key=_published) for name, own in self.packages.series.items()}
        holding = (name for name in made if made[name] and name != main and change.sha in self._claims(name))
        paths = [file.path for file in change.files]
        return any(made[name] > made[main] or name in self.packages.touched(paths, change.title) for name in holding)

    def _in_series(self, name: Name, change: Change) -> list[Release] | None:
        claims = self._claims(name)
        if (first := claims.get(change.sha)) and self.packages.predates(change, first):
            return None
        others = [claims[sha] for sha in wholly_picked_from(change.body) if sha in claims]
        others = [each for each in others if not first or first.prerelease or _precedence(each) < _precedence(first)]
        others += self._witnessed(change, self._searched_in(name, change))
        others += self._merged_forward(name, change, first) if first else ()
        by_line: dict[tuple[int, ...], Release] = {}
        for release in sorted(filter(None, [first, *others]), key=_precedence):
            by_line.setdefault(version_of(release).line, release)
        if any(each is not first for each in by_line.values()):
            return list(by_line.values())
        is_doubtful = self._may_be_backported(change, first) if first else self._may_be_released(change, name)
        return None if is_doubtful else list(by_line.values())

    def _merged_forward(self, name: Name, change: Change, first: Release) -> Iterator[Release]:
        """Some projects mend their oldest line and merge it into the newer ones, and then patch them in any order."""
        is_branch_fix = version_of(first).is_patch and self.is_on_a_branch(first)
        if not is_branch_fix and change.sha in self._mainline:
            return
        own = self.packages.series[name]
        start, end = (bisect_left(own, _published(first) + wait, key=_published) for wait in (0, COPIED_WITHIN))
        tags = map(version_of, own[start:end])
        for line in {tag.line for tag in tags if tag.is_patch and tag.line != version_of(first).line}:
            if (release := self._claims_in_line(first, line).get(change.sha)) and version_of(release).is_patch:
                yield release

    def _claim_in_line(self, first: Release, line: tuple[int, ...]) -> dict[str, Release]:
        """Only back to what was new in `first`."""
        graph, name = self._graph, self.packages.name_of(first.tag)
        own = [each for each in self.packages.series[name] if version_of(each).line == line and not each.prerelease]
        claims, oldest = self._claims(name), _age(graph, first)
        return _claim_commits(graph, own, lambda sha, _: _age(graph, claims[sha]) < oldest)

    def _witnessed(self, change: Change, searched: Collection[Release]) -> Iterator[Release]:
        if not searched:
            return
        landed, tags = change.landed_at.timestamp(), {each.tag for each in searched}
        for name in names_of(change):
            latest = inf if is_commit(name) else COPIED_WITHIN if is_title(name) else NUMBERED_WITHIN
            for copy in self._copies.get(name, ()):
                if (
                    -_MADE_EARLIER <= copy.time - landed <= latest
                    and copy.sha != change.sha
                    and copy.release.tag in tags
                ):
                    yield copy.release
        suspects = [each for each in self._suspects(change) if each.release.tag in tags]
        if suspects and (fragments := _new_fragments(change.files)):
            yield from (each.release for each in suspects if fragments <= _new_fragments(self.files.get(each.sha, ())))
        citing = {*self._citing.get(f"#{change.number}", ()), *self._citing.get(change.sha[:SHORT_SHA], ())}
        for commit in (each for each in suspects if each.release in citing and _may_be_cited(change, each)):
            # A change that writes its own entry may put it in the section of a release that has branched off.
            is_doubtful = any(is_changelog(file.path) for file in change.files)
            shares_work = _work_paths(change.files) & _work_paths(self.files.get(commit.sha, ()))
            if shares_work or not is_doubtful:
                yield commit.release

    def _may_be_backported(self, change: Change, first: Release) -> bool:
        """Whether an earlier release has an unexplained commit in all of its files, as a batch of backports is."""
        suspects = (each for each in self._suspects(change) if not each.release.prerelease)
        earlier = [each.sha for each in suspects if each.release.published_at < first.published_at]
        paths = _work_paths(change.files) if earlier else set()
        return bool(paths) and any(paths <= self._work_in(sha) for sha in earlier if sha in self.files)

    def _may_be_released(self, change: Change, name: Name) -> bool:
        landed, paths = change.landed_at.timestamp(), _work_paths(change.files)
        unreadable = (self._unreadable_until.get(each.tag, 0) for each in self._searched_in(name, change))
        if change.sha not in self._graph or any(landed < until for until in unreadable):
            return True
        for commit in self._suspects(change):
            if commit.sha not in self.files or not change.files:
                return True
            theirs = self._work_in(commit.sha)
            if (shared := theirs & paths) and (2 * len(shared) >= len(paths) or shared == theirs):
                return True
        return False

    def _searched(self, change: Change) -> list[Release]:
        return [each for name in self._packages_of(change) for each in self._searched_in(name, change)]

    def _releases_to_search(self, name: Name, change: Change) -> list[Release]:
        """The releases on branches that could have a copy of it. Those after a full release that holds it need none."""
        landed, first = change.landed_at.timestamp(), self._claims(name).get(change.sha)
        own = self._branched(name)
        later = own[bisect_left(own, landed - _MADE_EARLIER, key=_published) :]
        if not first:
            return later
        timely = takewhile(lambda each: _published(each) <= landed + NUMBERED_WITHIN, later)
        return [each for each in timely if first.prerelease or version_of(each).order < version_of(first).order]

    def _suspects(self, change: Change) -> list[_SideCommit]:
        """The unexplained commits that could be copies of it. If no release holds it, any later one could."""
        commits = [each for release in self._searched(change) for each in self._unexplained.get(release.tag, ())]
        landed = change.landed_at.timestamp()
        is_held = all(change.sha in self._claims(name) for name in self._packages_of(change))
        latest = COPIED_WITHIN if is_held else inf
        return [each for each in commits if -_MADE_EARLIER <= each.time - landed <= latest]

    def _with_suspects(self, changes: Sequence[Change]) -> Iterator[tuple[_SideCommit, Change]]:
        self._trace({release for change in changes for release in self._searched(change)})
        return ((commit, change) for change in changes for commit in self._suspects(change))

    def _trace(self, releases: Iterable[Release]) -> None:
        """Finds the originals of these releases' side commits, where it has not yet."""
        side: list[_SideCommit] = []
        for release in sorted((each for each in releases if each.tag not in self._unreadable_until), key=release_order):
            self._unreadable_until[release.tag] = self._lost_track_at(release)
            side += self._side_commits(release)
        if not side:
            return
        start, end = min(each.time for each in side) - COPIED_WITHIN, max(each.time for each in side) + _MADE_EARLIER
        nearby = [sha for sha in self._mainline - self._named if start <= self._graph[sha].time <= end]
        self._named.update(nearby)
        originals = self._originals([*nearby, *(each.sha for each in side)])
        for sha in nearby:
            for name in with_doubtful(originals[sha]):
                self._on_mainline[name].add(sha)
        undone = {(name, each.release) for each in side for name in originals[each.sha] if name.startswith(UNDOES)}
        for commit in side:
            if (UNDOES + commit.sha, commit.release) not in undone:
                self._explain(commit, with_doubtful(originals[commit.sha]), is_batch=BATCH in originals[commit.sha])

    def _explain(self, commit: _SideCommit, names: set[str], *, is_batch: bool) -> None:
        def bearers(name: str) -> int:
            ages = (commit.time - self._graph[sha].time for sha in self._on_mainline.get(name, ()))
            return sum(-_MADE_EARLIER <= age <= COPIED_WITHIN for age in ages)

        exact = [name for name in names if not is_title(name)]
        is_explained = any(
            self._knows_branch_commits or name in self._graph
            if is_commit(name)
            else name.startswith(UNDOES) or bearers(name)
            for name in exact
        )
        # A title that several changes share proves nothing.
        titles = [] if is_explained else [name for name in names if is_title(name) and bearers(name) <= 1]
        for name in (*exact, *titles):
            self._copies[name].append(commit)
        is_batch = is_batch or sum(name.startswith("#") and bool(bearers(name)) for name in exact) > 1
        is_merge = len(self._graph[commit.sha].parents) > 1
        if not is_merge and (is_batch or not (is_explained or any(map(bearers, titles)))):
            self._unexplained.setdefault(commit.release.tag, []).append(commit)

    def _side_commits(self, release: Release) -> list[_SideCommit]:
        claims = self._claims(self.packages.name_of(release.tag))
        found: dict[str, _SideCommit] = {}
        unread = [release.sha]
        while unread:
            if (sha := unread.pop()) not in found and sha not in self._mainline and claims.get(sha) == release:
                found[sha] = _SideCommit(self._graph[sha].time, sha, release)
                unread += self._graph[sha].parents
        return list(found.values())

    def _lost_track_at(self, release: Release) -> float:
        """Where its line cannot be followed back to the default branch, it may hold anything from before that time."""
        time = _published(release)
        for sha in first_parents(self._graph, release.sha):
            if sha in self._mainline:
                return 0
            commit = self._graph[sha]
            time = commit.time if commit.parents else _published(release)
        return time


async def place(
    ledger: Ledger, changes: Sequence[Change], reader: RepositoryReader, compute: Compute, most: int | None = None
) -> list[list[Release] | None]:
    """`Ledger.of` each change, after looking for equal patches in at `most` so many commits."""
    ledger.files |= await reader.changed_files((await compute(ledger.lacking_files, changes))[:most])
    pairs = (await compute(lambda: list(ledger.lookalikes(changes))))[:most]
    diffs = await reader.commit_diffs(sorted({each.sha for pair in pairs for each in pair}))
    await compute(ledger.compare_patches, pairs, diffs)
    return await compute(lambda: list(map(ledger.of, changes)))


def marks_of_a_copy(paths: Collection[str]) -> set[Collection[str]]:
    """A copy that does not name its original shares one of these with it: all its work's paths, or a news fragment."""
    return {frozenset(filterfalse(_is_notes, paths)), *filter(is_fragment, paths)} - {frozenset()}


def cited_in(notes: Iterable[str], repository: str) -> set[str]:
    """The repository's own pull requests as `#12`, and its commits by the start of their ids."""
    names = set()
    for line in notes:
        for found in () if re.search(r"(?i)\brevert", line) else _CITATION.finditer(line):
            cited = found["linked"] or found["number"] or found["sha"]
            if (found["repository"] or repository).lower() == repository.lower():
                names.add(f"#{cited}" if cited.isdigit() else cited[:SHORT_SHA])
    return names


def _claim_commits(
    graph: Parents, releases: Sequence[Release], stops_at: Callable[[str, Release], bool] | None = None
) -> dict[str, Release]:
    """Each commit with the oldest release that reaches it."""
    claims: dict[str, Release] = {}
    for release in sorted((each for each in releases if each.sha in graph), key=partial(_age, graph)):
        unread = [release.sha]
        while unread:
            sha = unread.pop()
            if sha not in claims and sha in graph and not (stops_at and stops_at(sha, release)):
                claims[sha] = release
                unread += graph[sha].parents
    return claims


def _age(graph: Parents, release: Release) -> tuple[object, ...]:
    """By its commit: one that was tagged or published long afterwards still came before those built on it."""
    return graph[release.sha].time, version_of(release).order


def _may_be_cited(change: Change, copy: _SideCommit) -> bool:
    """Whether the notes of the copy's release are timely evidence for it."""
    landed = change.landed_at.timestamp()
    return copy.time >= landed and _published(copy.release) - landed <= _CITED_WITHIN


def _precedence(release: Release) -> tuple[object, ...]:
    return release.prerelease, version_of(release).order


def _published(release: Release) -> float:
    return release.published_at.timestamp()


def _is_notes(path: str) -> bool:
    """A copy often leaves these out, or writes them elsewhere."""
    return is_fragment(path) or is_changelog(path)


def _work(files: Iterable[FileChange]) -> frozenset[FileChange]:
    return frozenset(file for file in files if not _is_notes(file.path))


def _new_fragments(files: Iterable[FileChange]) -> set[FileChange]:
    return {file for file in files if file.added and not file.deleted and is_fragment(file.path)}


def _work_paths(files: Iterable[FileChange]) -> set[str]:
    return {file.path for file in files if not _is_notes(file.path)}


def _changed_lines(diff: Diff) -> dict[str, list[str]]:
    return {
        path: [line.rstrip() for line in hunks.split("\n") if line.startswith(("+", "-"))]
        for path, hunks in diff.items()
        if not _is_notes(path)
    }

"""Reads the history of clones."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from math import inf

from bot.analysis.group.reverts import may_revert
from bot.config.digest_yml import Config
from bot.domain.change import Change, FileChange, History, Person, Release, Repository
from bot.domain.period import Month, Period
from bot.git.graph import read_messages, walk
from bot.git.numstat import Counting, Stats, counting_pool
from bot.git.read_changelog import read_added_notes, read_changelog
from bot.git.read_releases import CloneReleases
from bot.git.refs import checked_out, counted_branches
from bot.git.source import Report, Source, open_sources, silent
from bot.git.tags import Tags
from bot.history.aliases import Aliases, Mailmap
from bot.history.census import Census, people_of
from bot.history.changes import described_by, read_draft, summed, to_change
from bot.history.clean_values import moment
from bot.history.commits import Branch, Commit, Graph, Landing, mainline, reachable
from bot.history.identities import Identity
from bot.history.landings import find_landings
from bot.history.pull_numbers import misnumbered, one_per_pull_request
from bot.text import codeowners
from bot.text.release_notes import lines_added

_MOST_RELEASED_EARLIER = 3000


@dataclass(frozen=True)
class CloneHistory(History):
    aliases: Sequence[tuple[str, Person]] = ()
    """Every name in the clone, also of people who came after the months asked for."""
    identities: Mapping[Identity, Person] = field(default_factory=dict)


@dataclass(frozen=True)
class Part:
    """Some commits of one line of history, whatever their dates."""

    line: Branch
    commits: Collection[str]


def read_part(source: Source, part: Part, config: Config, progress: Report, warn: Report) -> History:
    with counting_pool() as pool:
        reading = _Reading(source, None, None, config, progress, pool, part)
        [people] = people_of([reading.census], Aliases(config.people))
        return reading.history(people, warn)


def read_histories(
    sources: Sequence[str | Source],
    *,
    since: Period | None,
    until: Period | None,
    config: Config,
    progress: Report | None = None,
    warn: Report | None = None,
) -> list[History]:
    """`since` and `until` are inclusive, and None is unbounded. A person is one `Person` in all the histories."""
    progress, warn = progress or silent, warn or silent
    opened = open_sources(sources, progress, warn)
    with counting_pool() as pool:
        readings = [_Reading(source, since, until, config, progress, pool) for source in opened]
        people = people_of([reading.census for reading in readings], Aliases(config.people))
        return [reading.history(own, warn) for reading, own in zip(readings, people, strict=True)]


def _split(commits: Graph, tips: Sequence[str], releases: Sequence[Release]) -> tuple[Graph, set[str]]:
    """The commits of the counted branches, and those that only releases made off the default branch bring."""
    if not releases:
        return commits, set()
    on_default = reachable(commits, tips[:1])
    elsewhere = {sha: commit for sha, commit in commits.items() if sha not in on_default}
    on_others = reachable(elsewhere, tips[1:])
    counted = dict(commits)
    for sha in elsewhere.keys() - on_others:
        del counted[sha]
    return counted, reachable(elsewhere, (each.sha for each in releases if each.sha not in on_others))


class _Reading:
    """One repository, read but for who is who: that takes all the repositories."""

    def __init__(
        self,
        source: Source,
        since: Period | None,
        until: Period | None,
        config: Config,
        progress: Report,
        pool: Executor,
        part: Part | None = None,
    ) -> None:
        self.source, self.zone, self.progress = source, config.zone, progress
        # The period before is read too, without its files, for the trend.
        self.start = (since.previous or since).start(self.zone).timestamp() if since else -inf
        self.asked_start = since.start(self.zone).timestamp() if since else -inf
        self.end = until.end(self.zone).timestamp() if until else inf
        self.period = f"in {since.phrase}" if since and since == until else "in those months"
        progress(f"Reading {source.name}")
        self.part = part
        self.branches = [part.line] if part else counted_branches(source.clone, config.branches)
        self.tip = self.branches[0].tip if self.branches else None
        tips = [branch.tip for branch in self.branches]
        tags = Tags(source.clone, source.name, self.tip)
        walked = walk(source.clone, [*tips, *(release.sha for release in tags.releases)])
        graph, side = _split(walked.commits, tips, tags.releases)
        self.credits = {sha: credits for sha, credits in walked.credits.items() if sha in graph}
        self.mention_revert = walked.mention_revert
        self.cut_off = [graph[sha] for sha in source.clone.shallow_commits() if sha in graph]
        owner = source.name.rpartition("/")[0]
        cut_off = {commit.sha for commit in self.cut_off}
        found = find_landings(graph, self.branches, owner=owner, counted=config.branches, cut_off=cut_off)
        self.landings = [landing for landing in found if not landing.carries]
        self.mainline = mainline(graph, self.tip)
        if part:
            self.asked = [each for each in self.landings if each.commit.sha in part.commits]
            self.start = self.asked_start = min((each.time for each in self.asked), default=graph[part.line.tip].time)
            self.end = max((each.time for each in self.asked), default=self.start) + 1
        else:
            self.asked = [each for each in self.landings if self.asked_start <= each.time < self.end]
        # With its parent missing, a commit would seem to add every file.
        diffed = [commit for each in self.asked for commit in each.diffed if commit.sha not in cut_off]
        self.counting = Counting(source.clone, pool)
        self.counting.add(diffed)
        self.releases = CloneReleases(source.clone, source.name, tags, walked.commits, side, self.asked_start, self.end)
        wanted = self.asked if part else self._with_neighbours()
        texts = read_messages(source.clone, [commit.sha for each in wanted for commit in described_by(each)])
        self.drafts = [read_draft(each, texts, source.name) for each in wanted]
        self.census = Census(graph.values(), self.landings, self.credits, self.drafts, self._mailmap())

    @cached_property
    def stats(self) -> Stats:
        """Waits for git, so it is used as late as can be."""
        return self.counting.stats(lambda done: self.progress(f"Reading {self.source.name}: {done}"))

    def history(self, people: Mapping[Identity, Person], warn: Report) -> History:
        clone, name = self.source.clone, self.source.name
        attributes = clone.file(self.tip, ".gitattributes") if self.tip else None
        if self.part:
            earlier = [each for each in self.landings if each.commit.sha not in self.part.commits]
        else:
            earlier = [each for each in self.landings if each.time < self.start]
        commits = [commit for each in earlier for commit in (each.commit, *each.merged)]
        authors = {commit.author for commit in commits}
        authors.update(*(self.credits[commit.sha].coauthors for commit in commits if commit.sha in self.credits))
        aliases = [(identity.name, person) for identity, person in people.items()]
        aliases += self._fork_owners(people)
        owners = self._codeowners()
        described = list(self._described(people))
        changelog = self._changelog()
        changes = list(map(self.releases.marked, one_per_pull_request(self._with_files(described, changelog))))
        for warning in self._warnings():
            warn(f"{name} {warning}")
        return CloneHistory(
            repository=Repository(name, self.source.url, gitattributes=attributes or "", codeowners=owners),
            changes=changes,
            complete_since=self._complete_since(has_earlier=bool(earlier)),
            earlier_authors=None if self.cut_off else frozenset(people[author] for author in authors),
            releases=self.releases.with_notes(each for each in changes if each.files),
            changelog=changelog,
            aliases=aliases,
            identities=people,
        )

    def _codeowners(self) -> str:
        texts = (self.source.clone.file(self.tip, path) for path in codeowners.PLACES if self.tip)
        return next((text for text in texts if text is not None), "")

    def _fork_owners(self, people: Mapping[Identity, Person]) -> Iterator[tuple[str, Person]]:
        """`Merge pull request #9 from amo/topic` tells the login of whoever wrote the branch alone."""
        for draft in self.drafts:
            owner, wrote = draft.message.merged_owner, {people[commit.author] for commit in draft.landing.merged}
            if owner and len(wrote) == 1 and not self.source.name.lower().startswith(f"{owner.lower()}/"):
                yield owner, wrote.pop()

    def _with_neighbours(self) -> list[Landing]:
        """The asked landings, those for the trend, earlier ones that the asked time released, and later reverts."""
        released = self.releases.new_commits()
        earlier = [each for each in self.landings if each.time < self.start and each.commit.sha in released]
        within = [each for each in self.landings if self.start <= each.time < self.end]
        return [*earlier[-_MOST_RELEASED_EARLIER:], *within, *self._later_reverts()]

    def _mailmap(self) -> Mailmap:
        clone = self.source.clone
        committed = self.tip and clone.file(self.tip, ".mailmap")
        return Mailmap(f"{committed or ''}\n{clone.file_on_disk('.mailmap') or ''}")

    def _files(self, landing: Landing) -> tuple[FileChange, ...]:
        return summed(self.stats.files.get(commit.sha, ()) for commit in landing.diffed)

    def _later_reverts(self) -> list[Landing]:
        return [
            each
            for each in self.landings
            if each.time >= self.end
            if may_revert(each.commit.subject, "")
            or any(commit.sha in self.mention_revert for commit in (each.commit, *each.merged))
        ]

    def _described(self, people: Mapping[Identity, Person]) -> Iterator[tuple[Landing, Change]]:
        """The changes as their messages tell of them."""
        on_github = (self.source.url or "").startswith("https://github.com/")
        not_their_own = misnumbered(self.landings)
        for draft in self.drafts:
            change = to_change(draft, self.source.name, people.get)
            if draft.landing.time < self.end or may_revert(change.title, change.body):
                claimed = change.number or (None if on_github else draft.message.merge_request)
                number = None if change.sha in not_their_own else claimed
                yield draft.landing, change if number == change.number else replace(change, number=number)

    def _with_files(
        self, described: Iterable[tuple[Landing, Change]], changelog: Mapping[Month, Sequence[str]]
    ) -> Iterator[Change]:
        notes = read_added_notes(self.source.clone, [each.commit for each in self.asked], self.stats.files)
        for landing, change in described:
            added = notes.get(change.sha)
            lines = lines_added(added, changelog.get(Month.of(change.landed_at, self.zone), ())) if added else ()
            files = self._files(landing)
            yield replace(change, files=files, changelog_lines=lines) if files or lines else change

    def _complete_since(self, has_earlier: bool) -> datetime | None:
        if self.cut_off:
            return moment(int(max(self.start, *(commit.time + 1 for commit in self.cut_off))))
        return moment(int(self.start)) if has_earlier else None

    def _changelog(self) -> dict[Month, tuple[str, ...]]:
        commits: defaultdict[Month, list[Commit]] = defaultdict(list)
        touched: defaultdict[Month, set[str]] = defaultdict(set)
        for commit in self.mainline:
            if self.asked_start <= commit.time < self.end:
                commits[Month.of(moment(commit.time), self.zone)].append(commit)
        for each in self.asked:
            paths = (file.path for file in self._files(each))
            touched[Month.of(moment(each.time), self.zone)].update(paths)
        return read_changelog(self.source.clone, commits, touched)

    def _warnings(self) -> list[str]:
        if not self.branches:
            return ["has no commits"]
        warnings = []
        default = self.branches[0].name
        head = checked_out(self.source.clone) if self.source.clone.work_tree else None
        if head and head != default:
            warnings.append(f"is on {head!r}; its default branch {default!r} is what counts")
        if self.cut_off:
            day = moment(max(commit.time for commit in self.cut_off)).astimezone(self.zone).date()
            warnings.append(f"is a shallow clone: work up to {day} may be missing; `git fetch --unshallow` brings it")
        if not self.asked and self.landings and not self.part:
            nearest = min(self.landings, key=lambda each: max(self.asked_start - each.time, each.time - self.end))
            month = Month.of(moment(nearest.time), self.zone)
            warnings.append(f"has no changes {self.period}; the nearest month with some is {month}")
        if count := len(self.stats.incomplete):
            changes = "1 change" if count == 1 else f"{count:,} changes"
            warnings.append(f"is missing file contents (blobs) for {changes}, so the line counts leave those files out")
        return warnings

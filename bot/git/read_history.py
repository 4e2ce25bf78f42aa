"""Reads the history of clones: that of some months, or of a range of tags."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, fields, replace
from functools import partial
from math import inf
from operator import attrgetter
from typing import NamedTuple

from bot.analysis.credit import find_person
from bot.analysis.group.reverts import may_revert
from bot.config.digest_yml import Config
from bot.domain.change import Analyse, Change, FileChange, History, Person, Release, Repository
from bot.domain.facts import Facts
from bot.domain.period import Month, Period, TagRange
from bot.domain.repository_reader import NoText, text_of
from bot.errors import InputError
from bot.git.cache import checksum
from bot.git.graph import CloneGraph, originals, people_in_all, read_additions, with_own_lines
from bot.git.numstat import Counting, ParentsOf, Paths, changed_paths, counting_pool
from bot.git.reader import answer, read_messages
from bot.git.source import Report, Source, open_sources, silent
from bot.groups import grouped
from bot.history.changes import described_by, misnumbered, one_per_pull_request, read_change, summed
from bot.history.commits import Branch, Landing, clean_time, moment
from bot.history.identities import Identity
from bot.history.ledger import COPIED_WITHIN, NUMBERED_WITHIN, SHORT_SHA, marks_of_a_copy, place
from bot.history.release_notes import at_once
from bot.history.release_range import difference, find_ends, narrowed
from bot.history.release_tags import Name, Packages
from bot.parallel import in_processes
from bot.text.globs import CODEOWNERS_PLACES

_MOST_RELEASED_EARLIER = 3000
_NOT_ANALYSED = "released_in", "author", "coauthors", "reviewers"
_all_that_is_analysed = attrgetter(*(each.name for each in fields(Change) if each.name not in _NOT_ANALYSED))


@dataclass(frozen=True)
class CloneHistory(History):
    aliases: Sequence[tuple[str, Person]] = ()
    """Every name in the clone, also of people who came after the months asked for."""
    identities: Mapping[Identity, Person] = field(default_factory=dict)
    cached_facts: dict[str, Facts | str] = field(default_factory=dict)

    def analysed(self, changes: Sequence[Change], analyse: Analyse, settings: str) -> Iterable[Facts | str]:
        keys, known = [checksum(settings, _all_that_is_analysed(each)) for each in changes], self.cached_facts
        new = {key: each for key, each in zip(keys, changes, strict=True) if not isinstance(known.get(key), Facts)}
        known.update(zip(new, in_processes(analyse, list(new.values()), Facts | str), strict=True))
        return map(known.__getitem__, keys)


class _Selection(NamedTuple):
    """What is read of a repository. Times are in seconds."""

    asked: Sequence[Landing]
    made: Sequence[Release]
    """The releases that were asked about."""
    before: Sequence[Landing]
    """What came before the record is complete."""
    complete_since: float
    end: float
    candidates: Sequence[Landing] = ()
    """Earlier ones that may be in the releases `made`."""
    context: Sequence[Landing] = ()
    """Read without their files: those for the trend, and later reverts."""


def read_histories(
    sources: Sequence[str | Source],
    *,
    since: Period | None,
    until: Period | None,
    config: Config,
    progress: Report = silent,
    warn: Report = silent,
    contributor: str | None = None,
) -> list[History]:
    """`since` and `until` are inclusive, and None is unbounded. A person is one `Person` in all the histories.

    With a `contributor`, only the changes that bear on that person's profile have their files.
    """
    # Only its files show that a change is ignored, and so must be kept out of look-ups.
    contributor = None if config.ignore.paths else contributor
    with counting_pool() as pool:
        readings = []
        for source in open_sources(sources, progress, warn):
            progress(f"Reading {source.name}")
            reading = _Reading(CloneGraph(source, config), pool, counts_all=not contributor)
            reading.begin(reading.of_period(since, until, warn))
            readings.append(reading)
        for reading, own in zip(readings, people_in_all([each.graph for each in readings], config), strict=True):
            reading.describe(own)
        if contributor:
            person = find_person(contributor, [], [alias for reading in readings for alias in reading.aliases])
            for reading in readings:
                reading.count_for(person)
        return [reading.history(progress, warn) for reading in readings]


def read_tag_range(
    source: Source, asked: TagRange, config: Config, progress: Report, warn: Report
) -> tuple[TagRange, History]:
    """The range with its contents, and their history."""
    progress(f"Reading {source.name}")
    graph = CloneGraph(source, config)
    if not ((tags := graph.reader.all_tags) or graph.branches):
        raise InputError(f"{source.name} has no commits")
    ends = find_ends(asked, source.name, tags)
    graph.tips += [each.sha for each in (ends.base, ends.last) if each]
    tip = ends.last.sha if ends.last else graph.head or ""
    if ends.base and source.clone.shallow_commits and not source.clone.ask("merge-base", ends.base.sha, tip):
        raise InputError(f"{source.name} is a shallow clone that lacks part of {asked}; run `git fetch --unshallow`")
    named, packages = ends.last or ends.base, Packages(source.name, graph.releases)
    package = packages.name_of(named.tag) if named and not packages.is_main(named) else ()
    with counting_pool() as pool:
        reading = _Reading(graph, pool, counts_all=not package)
        if not package:
            reading.counting.guess(tip, *([f"^{ends.base.sha}"] if ends.base else []))
        found = difference(ends, tags, graph.commits, tip, partial(originals, source.clone))
        graph.branches = [Branch(graph.branches[0].name, tip)]
        within = [each for each in graph.landings if each.commit.sha in found.commits]
        before = [each for each in graph.landings if each.commit.sha not in found.commits]
        times = [each.time for each in within] or [graph.commits[tip].time]
        reading.begin(_Selection(within, found.releases, before, min(times), max(times) + 1))
        reading.describe(*people_in_all([graph], config))
        if package:
            reading.count_for_package(package)
        releases = reading.with_notes(found.releases)
        held, history = narrowed(asked, replace(reading.history(progress, warn), releases=releases), found, config.zone)
        if not package or all(change.files for change in history.changes):
            return held, history
        reading.count_all()  # none of the package's own changes is left, so it holds what no other package has
        return narrowed(asked, replace(reading.history(progress, silent), releases=releases), found, config.zone)


class _Reading:
    """One repository. It is read in two steps, since who is who takes all the repositories."""

    def __init__(self, graph: CloneGraph, pool: Executor, *, counts_all: bool = True) -> None:
        self.graph, self._name, self._counts_all = graph, graph.name, counts_all
        self.counting = Counting(graph.clone, pool)

    def of_period(self, since: Period | None, until: Period | None, warn: Report) -> _Selection:
        graph, zone = self.graph, self.graph.config.zone
        start = since.start(zone).timestamp() if since else -inf
        trend_start = (since.previous or since).start(zone).timestamp() if since else -inf
        end = until.end(zone).timestamp() if until else inf
        if graph.tip and self._counts_all:
            self.counting.guess(graph.tip, f"--max-age={clean_time(start)}", f"--min-age={clean_time(end) - 1}")
        asked = [each for each in graph.landings if start <= each.time < end]
        self._count(asked if self._counts_all else ())
        if graph.landings and not asked:
            nearest = min(graph.landings, key=lambda each: max(start - each.time, each.time - end))
            period = since.phrase if since and since == until else "those months"
            month = Month.of(moment(nearest.time), zone)
            warn(f"{self._name} has no changes in {period}; the nearest month with some is {month}")
        made = [each for each in graph.releases if start <= each.published_at.timestamp() < end]
        context = [
            each
            for each in graph.landings
            if trend_start <= each.time < start or (each.time >= end and _may_revert(each))
        ]
        before = [each for each in graph.landings if each.time < trend_start]
        return _Selection(asked, made, before, trend_start, end, self._candidates(made, start), context)

    def begin(self, selection: _Selection) -> None:
        """Sets git to work in the background."""
        self._selection, graph = selection, self.graph
        # A theme may go by paths, and its size is set beside that in the period before.
        self._to_place = [*selection.asked, *selection.candidates]
        self._to_count = [*self._to_place, *(selection.context if graph.config.themes else ())]
        self._count(self._to_count if self._counts_all else ())

    def describe(self, people: Mapping[Identity, Person]) -> None:
        """Makes the changes, as their messages tell of them."""
        graph, selection = self.graph, self._selection
        wanted = {*selection.asked, *selection.candidates, *selection.context}
        landings = [each for each in graph.landings if each in wanted]
        texts = read_messages(graph.clone, [commit.sha for each in landings for commit in described_by(each)])
        on_github = (graph.url or "").startswith("https://github.com/")
        not_their_own = misnumbered(graph.landings)
        self._people, self._changes = people, dict[Landing, Change]()
        self.aliases = [(identity.name, person) for identity, person in people.items()]
        for landing in landings:
            change, message = read_change(landing, texts, self._name, people.get)
            if landing.time < selection.end or may_revert(change.title, change.body):
                claimed = change.number or (None if on_github else message.merge_request)
                number = None if change.sha in not_their_own else claimed
                self._changes[landing] = change if number == change.number else replace(change, number=number)
            # `Merge pull request #9 from amo/topic` tells the login of whoever wrote the branch alone.
            owner, wrote = message.merged_owner, {people[commit.author] for commit in landing.merged}
            if owner and len(wrote) == 1 and not self._name.lower().startswith(f"{owner.lower()}/"):
                self.aliases.append((owner, wrote.pop()))

    def count_for(self, person: Person) -> None:
        from bot.git.profile_evidence import bearing_on, writing_about  # slow to import, and a preview needs neither

        whole = set(self._to_count)
        landings = {change: landing for landing, change in self._changes.items()}

        def with_files(changes: Iterable[Change]) -> list[Landing]:
            return sorted(whole.intersection(map(landings.get, changes)), key=attrgetter("time"))

        def paths_of(changes: Collection[Change]) -> dict[Change, Paths]:
            listed = self._paths_of(with_files(changes))
            return {each: listed.get(landings[each], {}) for each in changes}

        self._count(with_files(each for each in landings if each.author == person))
        found = bearing_on(person, self.graph, list(landings), paths_of)
        self._count(with_files(found.told | found.counted))
        writing = writing_about(self.graph, found.told)
        self._count([each for each in self._to_count if each.via.sha in writing])
        for change, paths in found.listed.items():
            self._changes[landings[change]] = replace(change, files=tuple(FileChange(path, 0, 0) for path in paths))
        self._to_place = [each for each in self._to_place if self._changes.get(each) in found.told]
        if not self._selection.candidates:  # a profile tells of no release, unless that holds their work
            self._selection = self._selection._replace(made=())

    def count_for_package(self, name: Name) -> None:
        """As a rule, its release holds only the changes that touch it."""
        touched, paths = self.graph.ledger.packages.touched, self._paths_of(self._to_count)
        own = {change.id for at, change in self._changes.items() if name in touched(paths[at], change.title)}
        own |= {change.id for change in self._changes.values() if f"{self._name}#{change.part_of}" in own}
        self._to_place = [each for each in self._to_place if self._changes[each].id in own]
        self._count(self._to_place)

    def count_all(self) -> None:
        self._to_place = self._to_count
        self._count(self._to_count)

    def history(self, progress: Report, warn: Report) -> History:
        graph, selection, people = self.graph, self._selection, self._people
        self.with_notes(selection.made)  # while git counts
        files = self.counting.files(lambda done: progress(f"Reading {self._name}: {done}"))
        own = {each: summed(files.get(commit.sha, ()) for commit in each.diffed) for each in self._changes}
        changes = one_per_pull_request(
            replace(one, files=own[at]) if own[at] else one for at, one in self._changes.items()
        )
        additions = read_additions(graph, changes, warn)
        changes = self._placed(with_own_lines(graph, changes, additions))
        for warning in self._warnings():
            warn(f"{self._name} {warning}")
        commits = [commit for each in selection.before for commit in (each.commit, *each.merged)]
        authors = {author for commit in commits for author in (commit.author, *commit.coauthors)}
        since = max([selection.complete_since, *(commit.time + 1 for commit in graph.cut_off.values())])
        months = {Month.of(moment(each.time), graph.config.zone) for each in selection.asked}
        news = {
            month: added.news_at(month.end(graph.config.zone)) for month, added in additions.items() if month in months
        }
        attributes, owners = text_of(graph.files[".gitattributes"]), self._owners(warn)
        return CloneHistory(
            repository=Repository(self._name, graph.url, gitattributes=attributes, codeowners=owners),
            changes=changes,
            complete_since=moment(since) if selection.before or graph.cut_off else None,
            earlier_authors=None if graph.cut_off else frozenset(people[author] for author in authors),
            releases=self._releases(changes),
            changelog={month: entries for month, entries in news.items() if entries},
            makes_releases=bool(graph.releases),
            cached_facts=graph.clone.cache.table("facts", Facts | str),
            aliases=self.aliases,
            identities=people,
        )

    def with_notes(self, releases: Sequence[Release]) -> list[Release]:
        return [each.release for each in answer(self.graph.notes.described(releases))]

    def _count(self, landings: Sequence[Landing]) -> None:
        self.counting.add(self._diffed(landings))

    def _paths_of(self, landings: Sequence[Landing]) -> dict[Landing, Paths]:
        paths = changed_paths(self.graph.clone, self._diffed(landings))
        return {
            each: {
                path: is_there and not each.octopus
                for one in each.diffed
                for path, is_there in paths.get(one.sha, {}).items()
            }
            for each in landings
        }

    def _diffed(self, landings: Sequence[Landing]) -> ParentsOf:
        """With its parent missing, a commit would seem to add every file."""
        return {each.sha: each.parents for one in landings for each in one.diffed if each.sha not in self.graph.cut_off}

    def _candidates(self, made: Sequence[Release], start: float) -> list[Landing]:
        """Nobody upgrades to a first release, so it brings none."""
        graph, ledger, packages = self.graph, self.graph.ledger, self.graph.ledger.packages
        firsts = {own[0] for own in packages.series.values()}
        made = [each for each in made if each not in firsts]
        earlier = [each for each in graph.landings if each.time < start]
        if not (made and earlier):
            return []
        made = [each.release for each in answer(graph.notes.described(made)) if not each.is_side_tag]
        on_branches = list(filter(ledger.is_on_a_branch, made))
        ledger.hear_notes(on_branches)
        names, unexplained = ledger.backported(set(on_branches))
        listed = changed_paths(graph.clone, {sha: graph.commits[sha].parents for sha in unexplained})
        copied = {mark for sha in unexplained for mark in marks_of_a_copy(listed.get(sha, ()))}
        oldest = min((graph.commits[sha].time for sha in unexplained), default=inf) - COPIED_WITHIN
        by_name = grouped((packages.name_of(each.tag), each) for each in made)
        contained = grouped((sha, name) for name, own in by_name.items() for sha in ledger.new_commits(own))

        def is_surely_wanted(landing: Landing) -> bool:
            sha = landing.commit.sha
            if sha in contained and (landing.merged or packages.main_at(moment(landing.time)) in contained[sha]):
                return True
            if any(each in contained for each in landing.commit.picked_from):
                return True
            own = sha, sha[:SHORT_SHA], f"#{landing.number}", *(commit.sha for commit in landing.merged)
            return landing.time >= start - NUMBERED_WITHIN and not names.isdisjoint(own)

        wanted = set(filter(is_surely_wanted, earlier))
        others = [
            each for each in earlier if each not in wanted and (each.time >= oldest or each.commit.sha in contained)
        ]
        for landing, paths in self._paths_of(others[-_MOST_RELEASED_EARLIER:]).items():
            own = contained.get(landing.commit.sha)
            is_in_package = own and not packages.touched(paths, landing.commit.subject).isdisjoint(own)
            if is_in_package or (landing.time >= oldest and not copied.isdisjoint(marks_of_a_copy(paths))):
                wanted.add(landing)
        return [each for each in earlier if each in wanted][-_MOST_RELEASED_EARLIER:]

    def _placed(self, changes: Sequence[Change]) -> list[Change]:
        """The context has no files, and so no releases."""
        selection, ledger = self._selection, self.graph.ledger
        shas = {each.commit.sha for each in self._to_place}
        if not (whole := [each for each in changes if each.sha in shas]):
            return list(changes)
        ledger.hear_notes(self.with_notes(ledger.on_branches(whole)))
        found = dict(zip(whole, answer(place(ledger, whole, self.graph.reader, at_once)), strict=True))
        return [
            change
            if (own := found.get(change)) is None
            else replace(change, released_in=tuple(each.tag for each in own))
            for change in changes
            if change.landed_at.timestamp() >= selection.complete_since
            or any(each in selection.made for each in found.get(change) or ())
        ]

    def _releases(self, changes: Sequence[Change]) -> list[Release]:
        asked, made = {each.commit.sha for each in self._selection.asked}, {each.tag for each in self._selection.made}
        told = (each for each in changes if each.sha in asked or not made.isdisjoint(each.released_in or ()))
        holding = {tag for change in told for tag in change.released_in or ()}
        wanted = [each for each in self.graph.releases if each.tag in holding or each.tag in made]
        described = answer(self.graph.notes.described(wanted))
        return [each.release for each in described if not each.is_side_tag or each.release.tag in holding]

    def _owners(self, warn: Report) -> str:
        for path in CODEOWNERS_PLACES:
            if (text := self.graph.files[path]) is NoText.NOT_UTF8:
                warn(f"{path} in {self._name} is not UTF-8, so it is not read")
            if text is not NoText.MISSING:
                return text_of(text)
        return ""

    def _warnings(self) -> Iterator[str]:
        graph, clone = self.graph, self.graph.clone
        if not graph.branches:
            yield "has no commits"
            return
        default = graph.branches[0].name
        if clone.work_tree and (head := clone.checked_out) and head != default:
            yield f"is on {head!r}; its default branch {default!r} is what counts"
        if graph.cut_off:
            day = moment(max(commit.time for commit in graph.cut_off.values())).astimezone(graph.config.zone).date()
            yield f"is a shallow clone: work up to {day} may be missing; `git fetch --unshallow` brings it"
        if count := self.counting.incomplete:
            changes = "1 change" if count == 1 else f"{count:,} changes"
            yield f"is missing file contents (blobs) for {changes}, so the line counts leave those files out"


def _may_revert(landing: Landing) -> bool:
    is_mentioned = any(each.mentions_revert for each in (landing.commit, *landing.merged))
    return is_mentioned or may_revert(landing.commit.subject, "")

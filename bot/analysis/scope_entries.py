"""What several histories hold for one scope, with shared commits counted once and corrections applied."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import cache, cached_property
from itertools import groupby
from operator import attrgetter

from msgspec import structs

from bot.analysis.change_facts import footprint
from bot.analysis.digest import Entry
from bot.analysis.history_index import HistoryIndex, landing_order
from bot.config.digest_yml import Team
from bot.domain.change import Change, Person, Release
from bot.domain.corrections import Corrections
from bot.domain.period import Period
from bot.domain.scope import Scope
from bot.groups import grouped
from bot.history.aliases import others
from bot.history.release_tags import package_of
from bot.text.globs import owned_by, path_selector, selects_repository


class Records:
    def __init__(self, indexes: Sequence[HistoryIndex], zone: tzinfo, corrections: Corrections, scope: Scope) -> None:
        self.scope, self.zone, self.corrections = scope, zone, corrections
        named = ((index.history.repository.name, index) for index in indexes)
        self.indexes = {name: index for name, index in named if takes_in(scope.team, name)}
        self._active = {name: index for name, index in self.indexes.items() if index.changes}
        self._histories = [index.history for index in self.indexes.values()]
        self._team = scope.team if scope.team and not scope.team.takes_whole_repositories else None
        self._selections = {
            name: _Selection(self._team, scope.members, index) for name, index in self._active.items() if self._team
        }

    def entries(self, period: Period) -> list[Entry]:
        """Oldest first. For a person, every change in which they had a part."""
        return sorted(self._entries(self._landed(period), period), key=lambda entry: landing_order(entry.change))

    def released_from_before(self, period: Period) -> list[Entry]:
        """The earlier changes that the period's releases were the first to contain."""
        if period.kind == "release":
            return []
        start = period.start(self.zone)
        made = grouped((release.repository, release.tag) for release in self.releases(period))
        held = (self._active[name].first_in(made[name], period) for name in sorted(made.keys() & self._active.keys()))
        earlier = (change for own in held for change in own if change.landed_at < start)
        return self._entries(earlier, period)

    def count_before(self, period: Period) -> int | None:
        """What `totals.changes` is in the period before, or None where that is not all known."""
        if not (before := period.previous):
            return None
        start = before.start(self.zone)
        if any(history.complete_since and history.complete_since > start for history in self._histories):
            return None
        changes = [change for change in self._landed(before) if self._counts(change)]
        ignores_paths = any(index.rules.config.ignore.paths for index in self._active.values())
        has_files = any(each.files or (each.facts and each.facts.footprint.main_files) for each in changes)
        if changes and not has_files and (ignores_paths or (self._team and self._team.has_paths)):
            return None
        return sum(map(self.is_selected, changes))

    def left_out(self, repository: str) -> list[Change]:
        """The changes of any period that are ignored or hidden."""
        index = self.indexes[repository]
        hidden = filter(None, map(index.by_id.get, self.corrections.hidden))
        return [*index.ignored, *map(index.with_facts, hidden)]

    def releases(self, period: Period) -> tuple[Release, ...]:
        found = period.releases((each for history in self._histories for each in history.releases), self.zone)
        if self._team:
            found = [release for release in found if (release.repository, release.tag) in self._teams_releases]
        return tuple(sorted(found, key=lambda release: (release.published_at, release.repository, release.tag)))

    def newcomers(self, period: Period, work: Sequence[Entry]) -> tuple[Person, ...]:
        """Authors with no earlier work in any of the histories. In a project's first period nobody is singled out."""
        if any(history.earlier_authors is None for history in self._histories):
            return ()
        start = period.start(self.zone)
        new = {entry.author for entry in work if entry.author and not entry.hidden}
        has_past = False
        for index in self.indexes.values():
            earlier = index.history.earlier_authors or ()
            new = {each for each in new if each not in earlier and index.first_landed.get(each, start) >= start}
            has_past |= bool(earlier or (index.changes and index.changes[0].landed_at < start))
        return tuple(sorted(new, key=lambda person: (person.display.casefold(), person.key))) if has_past else ()

    @cached_property
    def _teams_releases(self) -> set[tuple[str, str]]:
        return {
            (name, tag)
            for name, index in self._active.items()
            for change in index.changes
            if change.released_in and self.is_selected(change)
            for tag in self._selections[name].tags_of(change)
        }

    def is_selected(self, change: Change) -> bool:
        if not self._team:
            return True
        who = self._active[change.repository].credit(change)
        author = self.corrections.credits.get(change.id) or (who.author if who else None)
        return self._selections[change.repository].has(change, author)

    def _entries(self, changes: Iterable[Change], period: Period) -> list[Entry]:
        entries: list[Entry] = []
        for name, own in groupby(filter(self.is_selected, changes), attrgetter("repository")):
            index = self._active[name]
            index.analyse(listed := list(own))
            corrected = (self._corrected(index.entry(change, period)) for change in listed)
            entries += map(self._selections[name].narrowed, corrected) if self._team else corrected
        return entries

    def _landed(self, period: Period) -> list[Change]:
        """A commit that several repositories share is kept where its pull request was most likely merged."""
        person, indexes = self.scope.person, self._active.values()
        changes = [change for index in indexes for change in index.landed(period, person)]
        for id_ in sorted(id_ for id_, credited in self.corrections.credits.items() if credited == person):
            changes += [each for index in indexes if (each := index.by_id.get(id_)) and each in index.landed(period)]

        def claim(change: Change) -> tuple[bool, bool, str]:
            # One that began as a copy numbers its own from 1, so its newest is below the inherited ones.
            is_inherited = (change.number or 0) > self._active[change.repository].last_number
            return change.number is None, is_inherited, change.repository.casefold()

        owners = {each.sha: each.repository for each in sorted(changes, key=claim, reverse=True)}
        return [each for each in dict.fromkeys(changes) if not each.sha or owners[each.sha] == each.repository]

    def _counts(self, change: Change) -> bool:
        who, credited = self._active[change.repository].credit(change), self.corrections.credits.get(change.id)
        if who is None or (who.automated and not credited):
            return False
        return self.scope.person in (None, credited or who.author)

    def _corrected(self, entry: Entry) -> Entry:
        said, id_ = self.corrections, entry.id
        # A revert, reland or backport repeats its original's title, so it is hidden with it.
        related = filter(None, (entry.change, *entry.undoes, entry.restores, entry.copy_of))
        if said.changes.isdisjoint(ids := [change.id for change in related]):
            return entry
        if author := said.credits.get(id_):
            coauthors, reviewers = others(entry.coauthors, author), others(entry.reviewers, author)
            entry = replace(entry, author=author, coauthors=coauthors, reviewers=reviewers, automated=False)
        return replace(
            entry,
            new_title=said.titles.get(id_),
            why=said.reasons.get(id_),
            moved_to=said.kinds.get(id_),
            hidden=not said.hidden.isdisjoint(ids),
            highlighted=id_ in said.highlighted,
            folded=id_ in said.folded,
            grouped=any(id_ in group for group in said.groups),
        )


class _Selection:
    """A team's, in one repository."""

    def __init__(self, team: Team, members: frozenset[Person], index: HistoryIndex) -> None:
        self._team, self._members, self._rules = team, members, index.rules
        self._logins = {login.casefold() for login in team.members}
        self._labels = {label.casefold() for label in team.labels}
        tests = [path_selector(team.paths)] if team.paths else []
        tests += [owned_by(team.codeowner, index.history.repository.codeowners)] if team.codeowner else []
        self._has_path = cache(lambda path: not index.rules.is_ignored(path) and all(test(path) for test in tests))

    def has(self, change: Change, author: Person | None) -> bool:
        is_member = author and (author in self._members or (author.login or "").casefold() in self._logins)
        if self._logins and not is_member:
            return False
        if self._labels and self._labels.isdisjoint(map(str.casefold, change.labels)):
            return False
        return not self._team.has_paths or any(self._has_path(file.path) for file in change.files)

    def narrowed(self, entry: Entry) -> Entry:
        """With only the team's files and lines."""
        if not self._team.has_paths:
            return entry
        own = replace(entry.change, files=tuple(file for file in entry.change.files if self._has_path(file.path)))
        return replace(entry, facts=structs.replace(entry.facts, footprint=footprint(own, self._rules)))

    def tags_of(self, change: Change) -> list[str]:
        """The releases that carry the team's part of it, and not those of another package that it also touched."""
        paths = [file.path for file in change.files]
        elsewhere = _folders(paths) - _folders(filter(self._has_path, paths))
        folders = {tag: (package_of(tag) or "").rpartition("/")[2].casefold() for tag in change.released_in or ()}
        return [tag for tag, folder in folders.items() if folder not in elsewhere]


def takes_in(team: Team | None, repository: str) -> bool:
    return not (team and team.repositories) or selects_repository(repository, team.repositories)


def _folders(paths: Iterable[str]) -> set[str]:
    return {folder.casefold() for path in paths for folder in path.split("/")[:-1]}

"""Long histories, indexed once so that each of many digests is built from only what it needs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from bot.config.model import Config
from bot.digest.build import build_digest
from bot.digest.change import Change, FileChange, History, Person
from bot.digest.corrections import NO_CORRECTIONS, Corrections
from bot.digest.files import FileRules
from bot.digest.model import Digest, Subject
from bot.digest.month import Month
from bot.digest.people import credit
from bot.digest.reverts import may_revert


class _Index:
    """One repository's changes by month, for everyone (None) and for each person who took part."""

    def __init__(self, history: History, config: Config, own: Config, corrections: Corrections) -> None:
        self.history = history
        self.rules = FileRules(history.repository.gitattributes, own.ignore.paths)
        self.months: dict[Person | None, dict[Month, list[int]]] = defaultdict(lambda: defaultdict(list))
        self.authored: list[tuple[Month, Person, Change]] = []
        self.reverts: list[tuple[Month, int]] = []
        self.first_month: dict[Person, Month] = {}
        for position, change in enumerate(history.changes):
            self._add(position, change, Month.of(change.landed_at, config.zone), own, corrections)

    def _add(self, position: int, change: Change, month: Month, config: Config, corrections: Corrections) -> None:
        if may_revert(change.title, change.body):
            self.reverts.append((month, position))
        self.months[None][month].append(position)
        if not (credited := credit(change, config)):
            return
        author = corrections.credits.get(change.id, credited.author)
        for person in filter(None, {author, *credited.coauthors, *credited.reviewers}):
            self.months[person][month].append(position)
        if author and not credited.automated:
            self.authored.append((month, author, change))
        for person in filter(None, {author, change.author, *credited.coauthors}):
            self.first_month[person] = min(month, self.first_month.get(person, month))

    def around(self, month: Month, person: Person | None) -> History:
        """The month, the one before it for the trend, and the reverts that could undo its work."""
        months, start = self.months.get(person, {}), month - 1
        positions = {*months.get(start, ()), *months.get(month, ())}
        if month in months:
            positions.update(position for landed, position in self.reverts if landed >= month)
        earlier = self.history.earlier_authors
        if earlier is not None:
            earlier |= {author for author, first in self.first_month.items() if first < start}
        return replace(
            self.history, changes=[self.history.changes[at] for at in sorted(positions)], earlier_authors=earlier
        )


class Timeline:
    def __init__(
        self,
        histories: Sequence[History],
        config: Config,
        corrections: Corrections = NO_CORRECTIONS,
        *,
        since: Month | None = None,
        until: Month | None = None,
        overrides: Mapping[str, Config] = {},
    ) -> None:
        self.config, self.corrections, self.overrides = config, corrections, overrides
        self.since, self.until = since, until
        self.repositories = tuple(history.repository for history in histories)
        self._indexes = {
            history.repository.name: _Index(
                history, config, overrides.get(history.repository.name, config), corrections
            )
            for history in histories
        }

    def covers(self, month: Month) -> bool:
        return (self.since or month) <= month <= (self.until or month)

    def months(self, person: Person | None = None, repository: str | None = None) -> list[Month]:
        """The months in which anything landed, newest first."""
        found = {month for index in self._chosen(repository) for month in index.months.get(person, ())}
        return sorted(filter(self.covers, found), reverse=True)

    def people(self) -> set[Person]:
        """Everyone credited in any role."""
        found = {person for index in self._indexes.values() for person in index.months if person}
        return {person for person in found if self.months(person)}

    def digest(self, subject: Subject, month: Month, repository: str | None = None) -> Digest:
        histories = [index.around(month, subject.person) for index in self._chosen(repository)]
        return build_digest(subject, month, histories, self.config, self.corrections, overrides=self.overrides)

    def digests(self, subject: Subject, repository: str | None = None) -> tuple[Digest, ...]:
        """Newest first, quiet months left out."""
        built = (self.digest(subject, month, repository) for month in self.months(subject.person, repository))
        return tuple(digest for digest in built if not digest.is_quiet)

    def authored_files(self, change: Change) -> list[FileChange]:
        rules = self._indexes[change.repository].rules
        return [file for file in change.files if not (rules.is_ignored(file.path) or rules.is_generated(file.path))]

    @cached_property
    def file_authors(self) -> Mapping[tuple[str, str], set[Person]]:
        """Who changed each (repository, path), hidden changes aside."""
        authors: dict[tuple[str, str], set[Person]] = defaultdict(set)
        for author, change in self._visible_work():
            for file in change.files:
                authors[change.repository, file.path].add(author)
        return dict(authors)

    def _visible_work(self) -> Iterator[tuple[Person, Change]]:
        for index in self._indexes.values():
            for month, author, change in index.authored:
                if self.covers(month) and change.id not in self.corrections.hidden:
                    yield author, change

    def _chosen(self, repository: str | None) -> list[_Index]:
        return [self._indexes[repository]] if repository else list(self._indexes.values())

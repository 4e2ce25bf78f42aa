"""Long histories, indexed once by who worked where in which month, and the sums of several months."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache, cached_property

from bot.analysis.build_digest import digest_of
from bot.analysis.classify.file_roles import role
from bot.analysis.classify.skills import skills, worth_naming
from bot.analysis.credit import Credit
from bot.analysis.digest import Digest, Entry, Evidence, Totals
from bot.analysis.history_index import indexed
from bot.analysis.scope_entries import Records
from bot.config.digest_yml import Config
from bot.domain.change import Change, FileChange, History, Person
from bot.domain.corrections import NO_CORRECTIONS, Corrections
from bot.domain.period import Days, Month, Period
from bot.domain.scope import Scope
from bot.groups import grouped

LARGEST_FOCUS = 20
"""A sweep through more files is work on none of them."""


class Timeline:
    def __init__(
        self,
        histories: Sequence[History],
        config: Config,
        corrections: Corrections = NO_CORRECTIONS,
        *,
        since: Period | None = None,
        until: Period | None = None,
        overrides: Mapping[str, Config] = {},
        own_corrections: Mapping[str, Corrections] = {},
    ) -> None:
        self.config = config
        self.repositories = sorted((history.repository for history in histories), key=lambda one: one.name.casefold())
        self.file_authors: dict[tuple[str, str, Month], set[Person]] = defaultdict(set)
        """Who worked on each source file in each month, hidden changes aside."""
        self._built: dict[tuple[Scope, Period, str | None], Digest] = {}
        self._indexes = {index.history.repository.name: index for index in indexed(histories, config, overrides)}
        self._corrections = corrections
        self._own_corrections = own_corrections
        """By `Scope.key`, for the digests under which people have said something of that digest alone."""
        self._active: dict[Person | None, dict[Period, set[str]]] = defaultdict(lambda: defaultdict(set))
        for index in self._indexes.values():
            months = {Month.of(change.landed_at, config.zone) for change in index.changes}
            for month in filter(None, (_within(month, since, until) for month in months)):
                for change in index.landed(month):
                    self._add(change, month, index.credit(change) or Credit(None))

    def analyse_all(self, person: Person | None = None) -> None:
        """With quotations, since most changes are quoted in their author's month."""
        for index in self._indexes.values():
            own = (each for month in self.active(person) for each in index.landed(month, person))
            index.analyse(own, quoted=True)

    def people(self) -> set[Person]:
        """Everyone credited in any role."""
        return set(filter(None, self._active))

    def active(self, person: Person | None) -> Mapping[Period, set[str]]:
        """The repositories in which this person, or with None anyone, had a part in each month."""
        return self._active.get(person, {})

    def digest(self, scope: Scope, month: Period, repository: str | None = None) -> Digest:
        key = scope, month, repository
        if key not in self._built:
            indexes = [self._indexes[repository]] if repository else list(self._indexes.values())
            corrections = self._own_corrections.get(scope.key(month), self._corrections)
            self._built[key] = digest_of(Records(indexes, self.config.zone, corrections, scope), month)
        return self._built[key]

    def digests(self, scope: Scope, repository: str | None = None) -> tuple[Digest, ...]:
        """Newest first, quiet months left out."""
        months = [month for month, names in self.active(scope.person).items() if repository in (None, *names)]
        newest_first = sorted(months, key=lambda month: month.first_day, reverse=True)
        built = (self.digest(scope, month, repository) for month in newest_first)
        return tuple(digest for digest in built if not digest.is_quiet)

    def authored_files(self, change: Change) -> tuple[FileChange, ...]:
        return self._indexes[change.repository].rules.authored(change)

    def places_of(self, change: Change) -> list[tuple[str, str, Month]]:
        """Its keys in `file_authors`."""
        files, month = self.authored_files(change), Month.of(change.landed_at, self.config.zone)
        paths = [file.path for file in files if role(file.path) == "code"] if len(files) <= LARGEST_FOCUS else []
        return [(change.repository, path, month) for path in paths]

    def _add(self, change: Change, month: Period, credit: Credit) -> None:
        author = self._corrections.credits.get(change.id, None if credit.automated else credit.author)
        for person in {None, author, *credit.coauthors, *credit.reviewers}:
            self._active[person][month].add(change.repository)
        if author and change.id not in self._corrections.hidden:
            for place in self.places_of(change):
                self.file_authors[place].add(author)


def record_begins(histories: Sequence[History], start: datetime) -> datetime | None:
    """When the record of these histories begins, if work between `start` and then may be missing from it."""
    cut_off = [history.complete_since for history in histories if history.earlier_authors != frozenset()]
    return max((begins for begins in cut_off if begins and begins > start), default=None)


def _within(month: Month, since: Period | None, until: Period | None) -> Period | None:
    """As much of the month as lies from the start of one to the end of the other."""
    first = max(month.first_day, (since or month).first_day)
    last = min(month.last_day, (until or month).last_day)
    if first > last:
        return None
    return month if (first, last) == (month.first_day, month.last_day) else Days(first, last)


class DigestSeries:
    def __init__(self, months: tuple[Digest, ...]) -> None:
        self.months = months
        """Newest first, quiet months left out."""
        self.active_months = len(months)
        self.entries = _shown(digest.entries for digest in months)
        """The authored changes that may be shown, newest first."""
        self.coauthored = _shown(digest.coauthored for digest in months)
        self.reviewed = _shown(digest.reviewed for digest in months)
        self.items = tuple(item for digest in months for item in digest.items)
        self.totals = Totals.of([entry for digest in months for entry in digest.entries], self.items)
        self.lines = self.totals.additions + self.totals.deletions
        """All authored lines, also those in no known language."""

    @property
    def first(self) -> Month:
        return self.months[-1].period.months[0]

    @property
    def last(self) -> Month:
        return self.months[0].period.months[-1]

    @property
    def feature_share(self) -> float | None:
        """Features over features plus fixes, in work items."""
        both = self.totals.features + self.totals.fixes
        return self.totals.features / both if both else None

    @cached_property
    def languages(self) -> tuple[Evidence, ...]:
        return worth_naming(self.all_languages)

    @cached_property
    def all_languages(self) -> tuple[Evidence, ...]:
        return self._merged(language for digest in self.months for language in digest.all_languages)

    @cached_property
    def skills(self) -> tuple[Evidence, ...]:
        """Found author by author and month by month, so that a project's hold every person's."""
        work = grouped(((month.period, each.author), each) for month in self.months for each in _shown([month.entries]))
        return self._merged(skill for entries in work.values() for skill in skills(entries))

    def _merged(self, evidence: Iterable[Evidence]) -> tuple[Evidence, ...]:
        """Heaviest first, each with its changes newest first. What only hidden changes show is left out."""
        order = {entry.id: position for position, entry in enumerate(self.entries)}
        merged = []
        for name, own in grouped((one.name, one) for one in evidence).items():
            ids = sorted({id_ for one in own for id_ in one.changes if id_ in order}, key=order.__getitem__)
            merged.append(Evidence(name, float(sum(one.weight for one in own)), tuple(ids)))
        return tuple(sorted((one for one in merged if one.changes), key=lambda one: (-one.weight, one.name)))


def _shown(months: Iterable[tuple[Entry, ...]]) -> tuple[Entry, ...]:
    return tuple(entry for entries in months for entry in reversed(entries) if not (entry.hidden or entry.automated))


def alphabetical(person: Person) -> tuple[str, str]:
    """The only order in which people are listed. Accents do not move a name to the end."""
    return "".join(map(_plain_letter, unicodedata.normalize("NFKD", person.display))).casefold(), person.key


@cache
def _plain_letter(letter: str) -> str:
    """Unicode does not decompose `Ł` or `ø`, but it names them after their letter."""
    named = re.match(r"LATIN \w+ LETTER (\w) WITH ", unicodedata.name(letter, ""))
    return named[1] if named else letter

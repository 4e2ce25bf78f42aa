"""Long histories, indexed once by who worked where in which month."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from bot.analysis.build_digest import build_digest
from bot.analysis.digest import Digest
from bot.analysis.history_index import ledger_of
from bot.analysis.people.credit import Credit
from bot.analysis.repository_rules import rules_for
from bot.config.digest_yml import Config
from bot.domain.change import Change, History, Person
from bot.domain.corrections import NO_CORRECTIONS, Corrections
from bot.domain.period import Days, Month, Period
from bot.domain.scope import Scope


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
        progress: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.config = config
        self._progress = progress
        self.repositories = sorted((history.repository for history in histories), key=lambda one: one.name.casefold())
        self.file_authors: dict[tuple[str, str], set[Person]] = defaultdict(set)
        """Who changed each (repository, path), hidden changes aside."""
        self._built: dict[tuple[Scope, Period, str | None], Digest] = {}
        self._histories = {history.repository.name: history for history in histories}
        self._corrections, self._overrides = corrections, overrides
        self._active: dict[Person | None, dict[Period, set[str]]] = defaultdict(lambda: defaultdict(set))
        for history in histories:
            months = {Month.of(change.landed_at, config.zone) for change in history.changes}
            self._index(history, [part for month in months if (part := _within(month, since, until))])

    def people(self) -> set[Person]:
        """Everyone credited in any role."""
        return set(filter(None, self._active))

    def active(self, person: Person | None) -> Mapping[Period, set[str]]:
        """The repositories in which this person, or with None anyone, had a part in each month."""
        return self._active.get(person, {})

    def digest(self, scope: Scope, month: Period, repository: str | None = None) -> Digest:
        key = scope, month, repository
        if key not in self._built:
            self._progress(f"Building the digest of {scope.name} for {month.label}")
            # Whole histories, since each is indexed only once, and a slice could cut a revert from its target.
            histories = [self._histories[repository]] if repository else list(self._histories.values())
            digest = build_digest(scope, month, histories, self.config, self._corrections, overrides=self._overrides)
            self._built[key] = digest
        return self._built[key]

    def digests(self, scope: Scope, repository: str | None = None) -> tuple[Digest, ...]:
        """Newest first, quiet months left out."""
        months = [month for month, names in self.active(scope.person).items() if repository in (None, *names)]
        newest_first = sorted(months, key=lambda month: month.first_day, reverse=True)
        built = (self.digest(scope, month, repository) for month in newest_first)
        return tuple(digest for digest in built if not digest.is_quiet)

    def _index(self, history: History, months: Sequence[Period]) -> None:
        rules = rules_for(history.repository, self._overrides.get(history.repository.name, self.config))
        ledger = ledger_of(history, rules, self.config.zone)
        for month in months:
            for change in ledger.landed(month):
                self._add(change, month, ledger.credit(change) or Credit(None))

    def _add(self, change: Change, month: Period, credit: Credit) -> None:
        author = self._corrections.credits.get(change.id, None if credit.automated else credit.author)
        for person in {None, author, *credit.coauthors, *credit.reviewers}:
            self._active[person][month].add(change.repository)
        if author and change.id not in self._corrections.hidden:
            for file in change.files:
                self.file_authors[change.repository, file.path].add(author)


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

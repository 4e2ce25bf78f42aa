"""One contributor across months: their profile, their review packet, and whom they work with."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from msgspec import Struct

from bot.analysis.classify.file_roles import role
from bot.analysis.digest import Digest, Entry, WrittenAccount
from bot.analysis.group.themes import with_accounts
from bot.analysis.timeline import DigestSeries, Timeline, alphabetical
from bot.domain.change import FileChange, Person, Repository
from bot.domain.period import Days, Period
from bot.domain.scope import Scope
from bot.groups import grouped
from bot.text.lexicon import read_table

MINIMUM = 5
"""With fewer changes to count among, a share says more about chance than about the work."""
_MOST_HELPED = 6
_MOST_COLLEAGUES = 5
_FEWEST_SHARED_FILES = 3
_LARGEST_CROWD = 3
"""A file that more people change in a month says nothing about any two of them."""


class Definition(Struct, frozen=True):
    name: str
    heading: str
    among: str
    outcome: str
    otherwise: str
    method: str


class Signal(Struct, frozen=True):
    """A quality signal: a count from the record, and no score."""

    definition: Definition
    changes: tuple[str, ...]
    others: tuple[str, ...]
    """The changes that it applies to and does not hold for."""

    @property
    def count(self) -> int:
        return len(self.changes)

    @property
    def of(self) -> int:
        return len(self.changes) + len(self.others)

    @property
    def withheld(self) -> bool:
        return self.of < MINIMUM


class Connection(Struct, frozen=True):
    person: Person
    coauthored: tuple[str, ...] = ()
    """Changes that the two wrote together."""
    reviews_received: tuple[str, ...] = ()
    """The subject's changes that this person reviewed."""
    reviews_given: tuple[str, ...] = ()
    shared_files: tuple[str, ...] = ()
    """Source files that both worked on in one month, and few others did."""

    @property
    def reviews(self) -> int:
        return len(self.reviews_received) + len(self.reviews_given)


class Help(Struct, frozen=True):
    """What the person did for one author's changes, the most important first."""

    author: Person
    reviewed: Sequence[Entry]
    coauthored: Sequence[Entry]


class ReviewPacket(Struct, frozen=True):
    person: Person
    digest: Digest
    helped: tuple[Help, ...]
    """Those whom they helped most often, alphabetically."""
    network: tuple[Connection, ...]
    """The few with whom they did their own work, alphabetically."""


class Contribution(DigestSeries):
    """The work in one repository, with the commits that it shares with others."""

    def __init__(self, months: tuple[Digest, ...], repository: Repository) -> None:
        super().__init__(months)
        self.repository = repository


class Profile(DigestSeries):
    """The timeline holds everyone's changes: the network needs them. Those who opted out are left out of it."""

    def __init__(
        self,
        timeline: Timeline,
        person: Person,
        opted_out: Collection[Person] = (),
        accounts: Sequence[WrittenAccount] = (),
    ) -> None:
        self.person, self._scope = person, Scope.of_person(person)
        self._timeline, self._opted_out, self._accounts = timeline, opted_out, accounts
        super().__init__(timeline.digests(self._scope))

    @cached_property
    def whole(self) -> Digest | None:
        """Of all its months together."""
        if not self.months:
            return None
        oldest, newest = self.months[-1].period, self.months[0].period
        return self._digest(newest if oldest == newest else Days(oldest.first_day, newest.last_day))

    @cached_property
    def contributions(self) -> tuple[Contribution, ...]:
        parts: dict[str, list[Digest]] = defaultdict(list)
        for digest in self.months:
            names = self._timeline.active(self.person)[digest.period]
            for name in names:
                part = digest if len(names) == 1 else self._timeline.digest(self._scope, digest.period, name)
                parts[name] += [] if part.is_quiet else [part]
        worked_in = (one for one in self._timeline.repositories if parts[one.name])
        return tuple(Contribution(tuple(parts[one.name]), one) for one in worked_in)

    @property
    def repositories(self) -> tuple[Repository, ...]:
        return tuple(contribution.repository for contribution in self.contributions)

    @property
    def repeated_changes(self) -> int:
        """How far the repositories' counts exceed the total, in which a shared commit counts once."""
        return sum(contribution.totals.changes for contribution in self.contributions) - self.totals.changes

    @cached_property
    def network(self) -> tuple[Connection, ...]:
        return self._network(self)

    @cached_property
    def signals(self) -> tuple[Signal, ...]:
        """One for each definition, withheld ones too."""
        outcomes = {entry.id: _outcomes(entry, self._timeline.authored_files(entry.change)) for entry in self.entries}

        def having(name: str, outcome: bool) -> tuple[str, ...]:
            return tuple(id_ for id_, own in outcomes.items() if own.get(name) is outcome)

        definitions = (Definition(name, **words) for name, words in read_table("signals").items())
        return tuple(Signal(each, having(each.name, True), having(each.name, False)) for each in definitions)

    def packet(self, period: Period) -> ReviewPacket:
        digest = replace(self._digest(period), previous_changes=None, newcomers=(), note=None, unnamed=self._opted_out)
        work = DigestSeries((digest,))
        helped: dict[Person, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
        for part, entries in enumerate((work.reviewed, work.coauthored)):
            for entry in sorted(entries, key=lambda entry: (not entry.is_delivered, -entry.facts.importance)):
                if entry.author and entry.author not in self._opted_out:
                    helped[entry.author][part].append(entry)
        most = sorted(helped, key=lambda author: (-sum(map(len, helped[author])), alphabetical(author)))[:_MOST_HELPED]
        colleagues = (one for one in self._network(work) if one.coauthored or one.reviews_received or one.shared_files)
        helps = (Help(author, *helped[author]) for author in sorted(most, key=alphabetical))
        return ReviewPacket(self.person, digest, tuple(helps), tuple(closest(colleagues, _MOST_COLLEAGUES)))

    def _digest(self, period: Period) -> Digest:
        return with_accounts(self._timeline.digest(self._scope, period), self._accounts)

    def _network(self, work: DigestSeries) -> tuple[Connection, ...]:
        """In alphabetical order."""
        # Two co-authors of someone else's change may never have met: a squash gathers whoever made a suggestion.
        together = _by_person(
            [(other, entry) for entry in work.entries for other in entry.coauthors]
            + [(entry.author, entry) for entry in work.coauthored if entry.author]
        )
        received = _by_person((other, entry) for entry in work.entries for other in entry.reviewers)
        given = _by_person((entry.author, entry) for entry in work.reviewed if entry.author)
        files = _shared_files(work, self._timeline)
        others = {*together, *received, *given, *files} - {self.person, *self._opted_out}
        return tuple(
            Connection(other, *(found.get(other, ()) for found in (together, received, given, files)))
            for other in sorted(others, key=alphabetical)
        )


def closest(connections: Iterable[Connection], count: int) -> list[Connection]:
    """Those who fit in a chart or a short list. They are still shown alphabetically."""
    ranked = sorted(connections, key=lambda one: (-2 * len(one.coauthored) - one.reviews, -len(one.shared_files)))
    return sorted(ranked[:count], key=lambda connection: alphabetical(connection.person))


def _by_person(pairs: Iterable[tuple[Person, Entry]]) -> dict[Person, tuple[str, ...]]:
    return {person: tuple(dict.fromkeys(each.id for each in own)) for person, own in grouped(pairs).items()}


def _shared_files(work: DigestSeries, timeline: Timeline) -> dict[Person, tuple[str, ...]]:
    """A file or two in common, or one change, makes nobody a colleague."""
    shared = grouped(
        (author, (place[1], entry))
        for entry in work.entries
        for place in timeline.places_of(entry.change)
        if len(authors := timeline.file_authors.get(place, ())) <= _LARGEST_CROWD
        for author in authors
    )
    paths = {person: {path for path, _ in own} for person, own in shared.items() if len({each for _, each in own}) > 1}
    return {person: tuple(sorted(own)) for person, own in paths.items() if len(own) >= _FEWEST_SHARED_FILES}


def _outcomes(entry: Entry, files: Sequence[FileChange]) -> dict[str, bool]:
    """For each signal that applies to it, whether it holds."""
    found = {"with_declared_ai": entry.ai_assisted}
    if entry.kind == "perf":
        found["with_measurement"] = entry.facts.is_measured
    if entry.kind != "revert":
        found["not_reverted"] = entry.reverted_by is None
        # Not the top folders: in most projects all source shares them, and every change would count.
        if components := {file.path.rpartition("/")[0] for file in files if role(file.path) == "code"}:
            found["with_tests_or_docs"] = any(role(file.path) in ("test", "docs") for file in files)
            found["in_few_components"] = len(components) <= 2
    return found

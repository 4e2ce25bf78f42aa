"""One contributor across months: their profile, their review packet, and whom they work with."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from bot.analysis.classify.file_roles import role
from bot.analysis.digest import Digest, Entry, WrittenAccount
from bot.analysis.group.themes import with_accounts
from bot.analysis.timeline import DigestSeries, Timeline, alphabetical
from bot.domain.change import Change, FileChange, Person, Repository
from bot.domain.period import Days, Period
from bot.domain.scope import Scope
from bot.text.lexicon import read_table

MINIMUM = 5
"""With fewer changes to count among, a share says more about chance than about the work."""
_MOST_HELPED = 6
_MOST_COLLEAGUES = 5
_FEWEST_SHARED_FILES = 3
_LARGEST_CROWD = 3
"""A file that more people change in a month says nothing about any two of them."""


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    heading: str
    among: str
    outcome: str
    otherwise: str
    method: str


@dataclass(frozen=True, slots=True)
class Signal:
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


@dataclass(frozen=True, slots=True)
class Connection:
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


@dataclass(frozen=True, eq=False)
class Contribution(DigestSeries):
    """A person's work in one repository, with the commits that it shares with others."""

    repository: Repository


@dataclass(frozen=True, eq=False)
class Profile(DigestSeries):
    """Its totals, languages, skills and entries come from `DigestSeries`."""

    person: Person
    contributions: tuple[Contribution, ...]
    network: tuple[Connection, ...]
    signals: tuple[Signal, ...]
    whole: Digest | None
    """Of all its months together."""

    @property
    def repositories(self) -> tuple[Repository, ...]:
        return tuple(contribution.repository for contribution in self.contributions)

    @property
    def repeated_changes(self) -> int:
        """How far the repositories' counts exceed the total, in which a shared commit counts once."""
        return sum(contribution.totals.changes for contribution in self.contributions) - self.totals.changes


def profile_in(
    timeline: Timeline, person: Person, opted_out: Collection[Person] = (), accounts: Sequence[WrittenAccount] = ()
) -> Profile:
    """The timeline holds everyone's changes: the network needs them. Those who opted out are left out of it."""
    scope = Scope.of_person(person)
    work = DigestSeries(timeline.digests(scope))
    whole = next(iter(work.months), None)
    if work.months[1:]:
        whole = timeline.digest(scope, Days(work.months[-1].period.first_day, work.months[0].period.last_day))
    return Profile(
        work.months,
        person,
        _contributions(timeline, scope, work),
        network(person, work, timeline, opted_out),
        signals(work.entries, timeline.authored_files),
        whole and with_accounts(whole, accounts),
    )


def _contributions(timeline: Timeline, scope: Scope, work: DigestSeries) -> tuple[Contribution, ...]:
    parts: dict[str, list[Digest]] = defaultdict(list)
    for digest in work.months:
        names = timeline.active(scope.person)[digest.period]
        for name in names:
            part = digest if len(names) == 1 else timeline.digest(scope, digest.period, name)
            parts[name] += [] if part.is_quiet else [part]
    return tuple(Contribution(tuple(parts[one.name]), one) for one in timeline.repositories if parts.get(one.name))


@dataclass(frozen=True)
class Help:
    """What the person did for one author's changes, the most important first."""

    author: Person
    reviewed: tuple[Entry, ...]
    coauthored: tuple[Entry, ...]


@dataclass(frozen=True)
class ReviewPacket:
    person: Person
    digest: Digest
    helped: tuple[Help, ...]
    """Those whom they helped most often, alphabetically."""
    network: tuple[Connection, ...]
    """The few with whom they did their own work, alphabetically."""


def build_packet(
    timeline: Timeline,
    person: Person,
    period: Period,
    opted_out: Collection[Person] = (),
    accounts: Sequence[WrittenAccount] = (),
) -> ReviewPacket:
    digest = with_accounts(timeline.digest(Scope.of_person(person), period), accounts)
    digest = replace(digest, previous_changes=None, newcomers=(), note=None, unnamed=opted_out)
    work = DigestSeries((digest,))
    helped = _by_author(work.reviewed, work.coauthored)
    named = [each for each in helped if each.author not in opted_out]
    named.sort(key=lambda each: -len(each.reviewed) - len(each.coauthored))
    colleagues = (
        each
        for each in network(person, work, timeline, opted_out)
        if each.coauthored or each.reviews_received or each.shared_files
    )
    return ReviewPacket(
        person,
        digest,
        tuple(sorted(named[:_MOST_HELPED], key=lambda each: alphabetical(each.author))),
        tuple(closest(colleagues, _MOST_COLLEAGUES)),
    )


def _by_author(reviewed: Sequence[Entry], coauthored: Sequence[Entry]) -> list[Help]:
    found: dict[Person, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
    for part, entries in enumerate((reviewed, coauthored)):
        for entry in sorted(entries, key=lambda entry: (not entry.is_delivered, -entry.facts.importance)):
            if entry.author:
                found[entry.author][part].append(entry)
    return [Help(author, *map(tuple, found[author])) for author in sorted(found, key=alphabetical)]


def network(
    person: Person, work: DigestSeries, timeline: Timeline, without: Collection[Person] = ()
) -> tuple[Connection, ...]:
    """In alphabetical order."""
    # Two co-authors of someone else's change may never have met: a squash gathers whoever made a suggestion.
    together = _by_person(
        [(other, entry) for entry in work.entries for other in entry.coauthors]
        + [(entry.author, entry) for entry in work.coauthored if entry.author]
    )
    received = _by_person((other, entry) for entry in work.entries for other in entry.reviewers)
    given = _by_person((entry.author, entry) for entry in work.reviewed if entry.author)
    files = _shared_files(work, timeline)
    others = {*together, *received, *given, *files} - {person, *without}
    return tuple(
        Connection(other, *(found.get(other, ()) for found in (together, received, given, files)))
        for other in sorted(others, key=alphabetical)
    )


def closest(connections: Iterable[Connection], count: int) -> list[Connection]:
    """Those who fit in a chart or a short list. They are still shown alphabetically."""
    chosen = sorted(connections, key=lambda one: (-2 * len(one.coauthored) - one.reviews, -len(one.shared_files)))[
        :count
    ]
    return sorted(chosen, key=lambda connection: alphabetical(connection.person))


def _by_person(pairs: Iterable[tuple[Person, Entry]]) -> dict[Person, tuple[str, ...]]:
    found: dict[Person, dict[str, None]] = defaultdict(dict)
    for person, entry in pairs:
        found[person][entry.id] = None
    return {person: tuple(ids) for person, ids in found.items()}


def _shared_files(work: DigestSeries, timeline: Timeline) -> dict[Person, tuple[str, ...]]:
    """A file or two in common, or one change, makes nobody a colleague."""
    paths: dict[Person, set[str]] = defaultdict(set)
    changes: dict[Person, set[str]] = defaultdict(set)
    for entry in work.entries:
        for place in timeline.places_of(entry.change):
            authors = timeline.file_authors.get(place, ())
            for author in authors if len(authors) <= _LARGEST_CROWD else ():
                paths[author].add(place[1])
                changes[author].add(entry.id)
    close = (each for each in paths if len(paths[each]) >= _FEWEST_SHARED_FILES and len(changes[each]) > 1)
    return {person: tuple(sorted(paths[person])) for person in close}


def signals(entries: Sequence[Entry], authored: Callable[[Change], Sequence[FileChange]]) -> tuple[Signal, ...]:
    """One for each definition, withheld ones too."""
    outcomes = {entry.id: _outcomes(entry, authored(entry.change)) for entry in entries}

    def having(name: str, outcome: bool) -> tuple[str, ...]:
        return tuple(id_ for id_, own in outcomes.items() if own.get(name) is outcome)

    definitions = (Definition(name, **words) for name, words in read_table("signals").items())
    return tuple(Signal(each, having(each.name, True), having(each.name, False)) for each in definitions)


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

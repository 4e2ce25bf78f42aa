"""One contributor across months: their profile, their review packet, and whom they work with."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from bot.analysis.digest import Digest, Entry
from bot.analysis.quality_signals import Signal, signals
from bot.analysis.timeline import DigestSeries, Timeline, alphabetical
from bot.domain.change import Person, Repository
from bot.domain.period import Period
from bot.domain.scope import Scope

_MOST_HELPED = 6
_MOST_COLLEAGUES = 5
_FEWEST_SHARED_FILES = 3


@dataclass(frozen=True, slots=True)
class Connection:
    person: Person
    coauthored: tuple[str, ...] = ()
    """Changes that the two wrote together."""
    reviews_received: tuple[str, ...] = ()
    """The subject's changes that this person reviewed."""
    reviews_given: tuple[str, ...] = ()
    shared_files: tuple[str, ...] = ()
    """Paths that both changed, the most particular to the two first."""
    closeness: float = 0.0
    """Only chooses who fits in a chart or a short list. It is never shown, and never orders people."""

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

    @property
    def repositories(self) -> tuple[Repository, ...]:
        return tuple(contribution.repository for contribution in self.contributions)

    @property
    def repeated_changes(self) -> int:
        """How far the repositories' counts exceed the total, in which a shared commit counts once."""
        return sum(contribution.totals.changes for contribution in self.contributions) - self.totals.changes


def profile_in(timeline: Timeline, person: Person, opted_out: Collection[Person] = ()) -> Profile:
    """The timeline holds everyone's changes: the network needs them. Those who opted out are left out of it."""
    scope = Scope.of_person(person)
    work = DigestSeries(timeline.digests(scope))
    return Profile(
        work.months,
        person,
        _contributions(timeline, scope, work),
        network(person, work, timeline, opted_out),
        signals(work.entries, timeline.authored_files),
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
    people_helped: int
    network: tuple[Connection, ...]
    """The few with whom they did their own work, alphabetically."""


def build_packet(
    timeline: Timeline, person: Person, period: Period, opted_out: Collection[Person] = ()
) -> ReviewPacket:
    digest = timeline.digest(Scope.of_person(person), period)
    digest = replace(digest, previous_changes=None, newcomers=(), note=None, unnamed=opted_out)
    work = DigestSeries((digest,))
    helped = _by_author(work.reviewed, work.coauthored)
    named = [each for each in helped if each.author not in opted_out]
    named.sort(key=lambda each: -len(each.reviewed) - len(each.coauthored))
    colleagues = filter(_is_colleague, network(person, work, timeline, opted_out))
    return ReviewPacket(
        person,
        digest,
        tuple(sorted(named[:_MOST_HELPED], key=lambda each: alphabetical(each.author))),
        len(helped),
        tuple(closest(colleagues, _MOST_COLLEAGUES)),
    )


def _by_author(reviewed: Sequence[Entry], coauthored: Sequence[Entry]) -> list[Help]:
    found: dict[Person, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
    for role, entries in enumerate((reviewed, coauthored)):
        for entry in sorted(entries, key=lambda entry: (not entry.is_delivered, -entry.facts.importance)):
            if entry.author:
                found[entry.author][role].append(entry)
    return [Help(author, *map(tuple, found[author])) for author in sorted(found, key=alphabetical)]


def _is_colleague(connection: Connection) -> bool:
    """A file or two in common makes nobody one."""
    shares_code = len(connection.shared_files) >= _FEWEST_SHARED_FILES
    return bool(connection.coauthored or connection.reviews_received or shares_code)


def network(
    person: Person, work: DigestSeries, timeline: Timeline, without: Collection[Person] = ()
) -> tuple[Connection, ...]:
    """In alphabetical order."""
    together = _by_person((other, entry) for entry in work.entries + work.coauthored for other in _writers(entry))
    received = _by_person((other, entry) for entry in work.entries for other in entry.reviewers)
    given = _by_person((entry.author, entry) for entry in work.reviewed if entry.author)
    files = _shared_files(work, timeline)
    others = {*together, *received, *given, *files} - {person, *without}
    return tuple(
        _connection(other, together.get(other, ()), received.get(other, ()), given.get(other, ()), files.get(other, []))
        for other in sorted(others, key=alphabetical)
    )


def closest(connections: Iterable[Connection], count: int) -> list[Connection]:
    chosen = sorted(connections, key=lambda connection: -connection.closeness)[:count]
    return sorted(chosen, key=lambda connection: alphabetical(connection.person))


def _connection(
    person: Person,
    together: tuple[str, ...],
    received: tuple[str, ...],
    given: tuple[str, ...],
    files: list[tuple[int, str]],
) -> Connection:
    # A file that everyone edits says little about any two of them.
    closeness = 2 * len(together) + len(received) + len(given) + sum(1 / crowd for crowd, _ in files)
    return Connection(person, together, received, given, tuple(path for _, path in sorted(files)), closeness)


def _writers(entry: Entry) -> Iterator[Person]:
    return filter(None, (entry.author, *entry.coauthors))


def _by_person(pairs: Iterable[tuple[Person, Entry]]) -> dict[Person, tuple[str, ...]]:
    found: dict[Person, dict[str, None]] = defaultdict(dict)
    for person, entry in pairs:
        found[person][entry.id] = None
    return {person: tuple(ids) for person, ids in found.items()}


def _shared_files(work: DigestSeries, timeline: Timeline) -> dict[Person, list[tuple[int, str]]]:
    """For each other author, the files in common, each with how many people changed it."""
    own = {(entry.change.repository, file.path) for entry in work.entries for file in entry.change.files}
    shared: dict[Person, list[tuple[int, str]]] = defaultdict(list)
    for place in own:
        authors = timeline.file_authors.get(place, ())
        for author in authors:
            shared[author].append((len(authors), place[1]))
    return shared

"""Whom a person works with, and how the record shows it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from bot.analysis.digest import Entry
from bot.analysis.digest_series import DigestSeries, alphabetical
from bot.analysis.timeline import Timeline
from bot.domain.change import Person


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

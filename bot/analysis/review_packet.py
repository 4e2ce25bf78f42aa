"""One person's work in one period, gathered for a conversation about it. It holds no score and no comparison."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from bot.analysis.digest import Digest, Entry
from bot.analysis.digest_series import DigestSeries, alphabetical
from bot.analysis.people.network import Connection, closest, network
from bot.analysis.timeline import Timeline
from bot.domain.change import Person
from bot.domain.period import Period
from bot.domain.scope import Scope

_MOST_HELPED = 6
_MOST_COLLEAGUES = 5
_FEWEST_SHARED_FILES = 3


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

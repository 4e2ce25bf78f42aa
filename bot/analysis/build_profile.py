"""A profile: one contributor across months."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from bot.analysis.digest import Digest
from bot.analysis.digest_series import DigestSeries
from bot.analysis.people.network import Connection, network
from bot.analysis.people.quality_signals import Signal, signals
from bot.analysis.timeline import Timeline
from bot.domain.change import Person, Repository
from bot.domain.scope import Scope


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

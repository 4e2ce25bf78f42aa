"""A profile: one contributor across months."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from bot.config.model import Config
from bot.digest.change import History, Person, Repository
from bot.digest.corrections import NO_CORRECTIONS, Corrections
from bot.digest.model import Digest, Subject
from bot.digest.month import Month
from bot.digest.network import Connection, network
from bot.digest.period import Period
from bot.digest.signals import Signal, signals
from bot.digest.timeline import Timeline


@dataclass(frozen=True, eq=False)
class Contribution(Period):
    """A person's work in one repository, with the commits that it shares with others."""

    repository: Repository


@dataclass(frozen=True, eq=False)
class Profile(Period):
    """Its totals, languages, skills and entries come from `Period`."""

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


def build_profile(
    person: Person,
    histories: Sequence[History],
    config: Config,
    corrections: Corrections = NO_CORRECTIONS,
    *,
    since: Month | None = None,
    until: Month | None = None,
    overrides: Mapping[str, Config] = {},
    opted_out: Collection[Person] = (),
) -> Profile:
    """`histories` hold everyone's changes: the network needs them. Those who opted out are left out of it."""
    timeline = Timeline(histories, config, corrections, since=since, until=until, overrides=overrides)
    return profile_in(timeline, person, opted_out)


def profile_in(timeline: Timeline, person: Person, opted_out: Collection[Person] = ()) -> Profile:
    subject = Subject("contributor", person.login or person.display, person)
    work = Period(timeline.digests(subject))
    return Profile(
        work.months,
        person,
        _contributions(timeline, subject, work),
        network(person, work, timeline, opted_out),
        signals(work.entries),
    )


def _contributions(timeline: Timeline, subject: Subject, work: Period) -> tuple[Contribution, ...]:
    parts: dict[str, list[Digest]] = defaultdict(list)
    for digest in work.months:
        names = timeline.active(subject.person)[digest.month]
        for name in names:
            part = digest if len(names) == 1 else timeline.digest(subject, digest.month, name)
            parts[name] += [] if part.is_quiet else [part]
    return tuple(Contribution(tuple(parts[one.name]), one) for one in timeline.repositories if parts.get(one.name))

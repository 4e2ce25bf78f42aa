"""A profile: one contributor across months."""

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
        signals([(entry, timeline.authored_files(entry.change)) for entry in work.entries]),
    )


def _contributions(timeline: Timeline, subject: Subject, work: Period) -> tuple[Contribution, ...]:
    repositories = sorted(timeline.repositories, key=lambda repository: repository.name.casefold())
    active = {repository: set(timeline.months(subject.person, repository.name)) for repository in repositories}

    def part(digest: Digest, repository: Repository) -> Digest:
        alone = sum(digest.month in months for months in active.values()) == 1
        return digest if alone else timeline.digest(subject, digest.month, repository.name)

    contributions = []
    for repository, months in active.items():
        parts = (part(digest, repository) for digest in work.months if digest.month in months)
        contributions.append(Contribution(tuple(digest for digest in parts if not digest.is_quiet), repository))
    return tuple(contribution for contribution in contributions if contribution.months)

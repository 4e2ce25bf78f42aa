"""The schedules that digest.yml sets, and when their digests are due."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import get_args

from bot.app.installation_config import InstallationConfig
from bot.config.digest_yml import Config, Schedule, Team, Weekday, team_key
from bot.domain.change import Release
from bot.domain.period import Month, Quarter, Recurring, Week, Year, local_time
from bot.domain.period_text import parse_period
from bot.domain.tag_range import TagRange
from bot.history.release_tags import read_tag
from bot.store.rows import Repo

SERIES: dict[Schedule, type[Recurring]] = {"weekly": Week, "monthly": Month, "quarterly": Quarter, "yearly": Year}


@dataclass(frozen=True)
class Calendar:
    config: Config
    since: datetime
    """When the app was installed, the repository added, or the schedule turned on."""
    series: type[Recurring] = Month

    @property
    def first(self) -> Recurring:
        return self.series.of(self.since, self.config.zone) - 1

    def due_at(self, period: Recurring) -> datetime:
        config = self.config
        if period <= self.first:
            return self.since
        after = (period + 1).first_day
        if self.series is Week:
            return local_time(after + timedelta(days=get_args(Weekday).index(config.weekday)), config.hour, config.zone)
        return Month.containing(after).at(config.day, config.hour, config.zone)

    def latest(self, now: datetime) -> Recurring:
        period = self.series.of(now, self.config.zone) - 1
        return max(period if self.due_at(period) <= now else period - 1, self.first)

    def open_periods(self, planned_through: Recurring | None, now: datetime) -> list[Recurring]:
        """Those that were missed, and always the latest: its digests may be newly enabled, or its work arrive late."""
        latest = self.latest(now)
        start = planned_through + 1 if planned_through else self.first
        return list(min(start, latest).through(latest))

    def next_due(self, now: datetime) -> datetime:
        return self.due_at(self.latest(now) + 1)


def by_the_calendar(schedules: Iterable[Schedule]) -> list[Schedule]:
    return [schedule for schedule in schedules if schedule in SERIES]


@dataclass(frozen=True)
class Running:
    key: str
    """Such as `weekly`, or `payments/weekly` for a team's."""
    calendar: Calendar
    planned_through: Recurring | None
    team_key: str | None
    team: Team | None

    def progress(self, through: Recurring | None) -> dict[str, str]:
        """As it is stored."""
        return {"since": self.calendar.since.isoformat()} | ({"through": str(through)} if through else {})


def running_schedules(installed: InstallationConfig, repo: Repo | None, now: datetime) -> list[Running]:
    """A repository's, or with None the organisation's. One with no progress yet has just been turned on."""
    if not (config := installed.config(repo)):
        return []
    place = repo or installed.installation
    stored = {"monthly": {}} if place.schedules is None else place.schedules
    wanted: list[tuple[str | None, Team | None]] = [(None, None)]
    wanted += [(team_key(name), team) for name, team in installed.teams(repo).items()]
    found = []
    for name, team in wanted:
        for schedule in by_the_calendar(config.schedule_of(team) if team else config.schedule):
            key = f"{name}/{schedule}" if name else schedule
            progress = stored.get(key, {"since": now.isoformat()})
            since = datetime.fromisoformat(progress["since"]) if "since" in progress else place.added_at
            through = parse_period(progress["through"]) if "through" in progress else None
            assert through is None or isinstance(through, Recurring)
            found.append(Running(key, Calendar(config, since, SERIES[schedule]), through, name, team))
    return found


def due_releases(
    listed: Sequence[Release], progress: Mapping[str, str] | None, now: datetime
) -> tuple[list[Release], dict[str, str]]:
    """Those since the schedule was turned on, after the latest one by then; and the progress to store.

    `listed` is oldest first. A schedule with no progress has just been turned on.
    """
    full = [each for each in listed if not each.prerelease and each.published_at <= now]
    full = [each for each in full if read_tag(each.tag) and TagRange.parse(each.tag)]
    if progress is None:
        progress = {"first": full[-1].tag, "after": full[-1].published_at.isoformat()} if full else {}
    if not progress:  # there was no release by then
        return full, {}
    after = datetime.fromisoformat(progress["after"])
    return [each for each in full if each.published_at > after or each.tag == progress["first"]], dict(progress)

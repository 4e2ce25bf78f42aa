"""An installation as its digest.yml files arrange it: its places, its schedules, and when their digests are due."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import get_args

from sqlalchemy import Connection

from bot.config.digest_yml import Config, Schedule, Team, Weekday, team_key
from bot.config.load_digest_yml import NOT_UTF8, ConfigError, ConfigFile, parse, resolve
from bot.domain.change import Release
from bot.domain.github_records import ConfigText, Facts
from bot.domain.period import Month, Quarter, Recurring, TagRange, Week, Year, local_time, parse_period
from bot.domain.scope import Scope, ScopeKind
from bot.errors import InputError
from bot.history.release_tags import read_tag
from bot.store import installations, repositories
from bot.store.rows import Installation, Repo
from bot.text.globs import selects_repository

SERIES: dict[Schedule, type[Recurring]] = {"weekly": Week, "monthly": Month, "quarterly": Quarter, "yearly": Year}
UNSEEN_DEFAULTS = (
    "The app cannot read `{}/.github`. If that repository exists, add it to the installation: until then, "
    "its `digest.yml` does not apply."
)


@dataclass(frozen=True)
class InstallationConfig:
    installation: Installation
    hub: Repo | None = None
    drafts: Repo | None = None

    @property
    def id(self) -> int:
        return self.installation.id

    @property
    def login(self) -> str:
        return self.installation.login

    def config(self, repo: Repo | None = None) -> Config | None:
        """The repository's, or the organisation's. None while a file that governs it is invalid."""
        resolved = _resolved(self.installation.config, repo.config if repo else None)
        return resolved if isinstance(resolved, Config) else None

    def config_error(self, repo: Repo | None = None) -> str | None:
        resolved = _resolved(self.installation.config, repo.config if repo else None)
        return resolved if isinstance(resolved, str) else None

    @property
    def defaults(self) -> Config:
        """While the file is invalid, its last valid form: a typo must not withdraw all that a private hub holds."""
        last_valid = self.config() or _resolved(self.installation.valid_config, None)
        return last_valid if isinstance(last_valid, Config) else Config()

    def takes_part(self, repo: Repo, scope: ScopeKind) -> bool:
        """Whether its work goes into digests of that kind."""
        config = self.config(repo)
        return config is not None and config.enabled and (scope == "team" or scope in config.digests)

    def has_own(self, repo: Repo, scope: ScopeKind) -> bool:
        """Whether it gets digests of that kind that are about it alone."""
        is_chosen = scope == "team" or selects_repository(repo.name, self.defaults.repositories)
        return is_chosen and self.takes_part(repo, scope)

    def teams(self, repo: Repo | None = None) -> dict[str, Team]:
        """Those of the repository's own file, or of the organisation's."""
        config = self.config(repo)
        return config.teams if config and (repo is None or repo.config) else {}

    def team_scope(self, repo: Repo | None, key: str) -> Scope | None:
        named = ((name, team) for name, team in self.teams(repo).items() if team_key(name) == key)
        return next((Scope.of_team(name, team) for name, team in named), None)


def load_installation_config(connection: Connection, installation_id: int) -> InstallationConfig | None:
    installation = installations.get(connection, installation_id)
    return _arranged(connection, installation) if installation else None


def every_installation(connection: Connection) -> list[InstallationConfig]:
    return [_arranged(connection, each) for each in installations.every(connection)]


def installations_of(connection: Connection, owner: str | None) -> list[InstallationConfig]:
    """The one that an operator has named, or with None all. Raises InputError."""
    if not (every := every_installation(connection)):
        raise InputError("no installation is recorded; install the App, and start the server")
    if not (chosen := [each for each in every if owner is None or each.login.lower() == owner.lower()]):
        logins = ", ".join(each.login for each in every)
        raise InputError(f"the App is not installed on {owner}; choose one of {logins}")
    return chosen


def _arranged(connection: Connection, installation: Installation) -> InstallationConfig:
    defaults = InstallationConfig(installation).defaults
    hub, drafts = (_named(connection, installation, name) for name in (defaults.hub, defaults.drafts))
    return InstallationConfig(installation, hub, drafts)


def holds_defaults(repo: Facts) -> bool:
    return repo.name.lower().endswith("/.github")


def is_named(repo: Repo, typed: str) -> bool:
    """Now or formerly, with or without its owner."""
    return any(typed.lower() in (name, name.partition("/")[2]) for name in (repo.name.lower(), *repo.former_names))


def _named(connection: Connection, installation: Installation, name: str | None) -> Repo | None:
    """Like GitHub, follows a rename until another repository takes the old name."""
    if not name:
        return None
    full_name = name if "/" in name else f"{installation.login}/{name}"
    if current := repositories.named(connection, installation.id, full_name):
        return current
    everything = repositories.of_installation(connection, installation.id).values()
    # The organisation may have been renamed, before or after the repository was.
    return next((repo for typed in (full_name, name) for repo in everything if is_named(repo, typed)), None)


@lru_cache(maxsize=4096)
def _resolved(defaults: ConfigText | None, own: ConfigText | None) -> Config | str:
    try:
        return resolve(_parsed(defaults, organization=True), _parsed(own, organization=False))
    except ConfigError as error:
        return str(error)


def _parsed(file: ConfigText | None, *, organization: bool) -> ConfigFile | None:
    if file and file.text is None:
        raise ConfigError(NOT_UTF8)
    return parse((file.text or "").removeprefix("\ufeff"), organization=organization) if file else None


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

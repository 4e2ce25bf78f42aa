"""Deciding which digests are due, once all that they draw on has been read, and making their rows and jobs."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import chain

from sqlalchemy import Connection

from bot.analysis.scope_entries import takes_in
from bot.app.deliver import notices
from bot.app.due_messages import end_doubt, offer_newest
from bot.app.installation_config import (
    Calendar,
    InstallationConfig,
    Running,
    due_releases,
    load_installation_config,
    running_schedules,
)
from bot.app.privacy import Audience
from bot.app.problems import Problems, named_channels
from bot.app.runtime import Outdated, Runtime
from bot.app.sync.read_repository import ask_recheck, want_since
from bot.app.target import BUSIEST
from bot.config.digest_yml import Config
from bot.config.settings import Settings
from bot.domain.period import Period, Recurring, TagRange
from bot.domain.scope import ScopeKind
from bot.groups import grouped
from bot.store import change_queries, installations, jobs, posts, preferences, releases, repositories
from bot.store.rows import DigestId, Progress, Repo

# The organisation's digest goes last, so that it can link to the others.
_ORDER = ("repository", "contributor", "team", "organization")


def _own_kinds(installed: InstallationConfig, repo: Repo, schedule: Running) -> list[ScopeKind]:
    kinds: list[ScopeKind] = ["repository"] if schedule.calendar.config.hub else ["repository", "contributor"]
    if schedule.team:
        kinds = ["team"] if takes_in(schedule.team, repo.name) else []
    return [kind for kind in kinds if installed.has_own(repo, kind)]


class Plan:
    """Its methods fill it, and need the connection that it was made with."""

    def __init__(self, connection: Connection, installed: InstallationConfig, now: datetime) -> None:
        self.installed, self._connection, self._now = installed, connection, now
        self.repos = repositories.of_installation(connection, installed.id)
        self._id = partial(DigestId, account_id=installed.installation.account_id)
        self.next_due: datetime | None = None
        self.digests: list[DigestId] = []
        self.passed_over: list[DigestId] = []
        self.rechecks: dict[int, datetime] = {}
        self.read_back: dict[int, datetime] = {}
        self.progress: dict[int | None, Progress] = {}
        """By repository; None stands for the roll-ups."""
        self.needs_survey = False
        self._stuck = set(map(int, jobs.set_aside_targets(connection, installed.id, "sync", "backfill")))
        self._opted_out = preferences.opted_out(connection, installed.id)
        self._counts = cache(partial(change_queries.counts, connection, installed.id))

    def plan_repositories(self) -> None:
        passed_over, undecided = self._first_month_limit()
        for repo in self.repos.values():
            if not (config := self.installed.config(repo)) or repo.id in undecided:
                continue
            self.progress[repo.id] = {}
            for schedule in running_schedules(self.installed, repo, self._now):
                kinds = _own_kinds(self.installed, repo, schedule)
                for period in self._ready_periods(repo.id, schedule, [repo] if kinds else [], ()):
                    limited = repo.id in passed_over and period == schedule.calendar.first
                    if repo.id in self._active(config, period):
                        found = self.own(repo, schedule, period)
                        (self.passed_over if limited else self.digests).extend(found)
            self._plan_releases(repo, config)

    def _plan_releases(self, repo: Repo, config: Config) -> None:
        """A release is due once its repository has been read again since it came out."""
        if "release" not in config.schedule or not repo.read_since or not self.installed.has_own(repo, "repository"):
            return
        listed = releases.announced(self._connection, repo)
        due, progress = due_releases(listed, (repo.schedules or {}).get("release"), self._now)
        self.progress[repo.id]["release"] = progress
        for release in due:
            if repo.checked_at and repo.checked_at >= release.published_at:
                self.digests.append(self._id("repository", TagRange(None, release.tag), repository_id=repo.id))
            else:
                self.rechecks[repo.id] = min(release.published_at, self.rechecks.get(repo.id, self._now))

    def plan_roll_ups(self) -> None:
        installed = self.installed
        config = installed.config()
        if not config or (config.hub and not installed.hub):
            return
        self.progress[None] = {}
        for schedule in running_schedules(installed, None, self._now):
            for_people, for_all = self._members(schedule)
            for period in self._ready_periods(None, schedule, [*for_people, *for_all], self._stuck):
                self.digests += self.roll_ups(schedule, period)

    def roll_ups(self, schedule: Running, period: Period) -> Iterator[DigestId]:
        config = schedule.calendar.config
        for_people, for_all = self._members(schedule)
        for person in self._people(for_people, config, period):
            yield self._id("contributor", period, person=person)
        if not self._active(config, period).keys().isdisjoint(repo.id for repo in for_all):
            yield self._id("team" if schedule.team else "organization", period, team=schedule.team_key)

    def _members(self, schedule: Running) -> tuple[list[Repo], list[Repo]]:
        """The repositories whose work goes into the contributors' roll-ups, and into the one of all."""
        installed = self.installed
        audience = Audience(installed, (installed.hub,))
        visible = [repo for repo in self.repos.values() if installed.hub and audience.may_see(repo)]
        visible = [repo for repo in visible if takes_in(schedule.team, repo.name)]
        return (
            [repo for repo in visible if not schedule.team and installed.takes_part(repo, "contributor")],
            [repo for repo in visible if installed.takes_part(repo, "team" if schedule.team else "organization")],
        )

    def _ready_periods(
        self, place: int | None, schedule: Running, repos: Collection[Repo], optional: Collection[int]
    ) -> Iterator[Recurring]:
        calendar = schedule.calendar
        due = calendar.next_due(self._now)
        self.next_due = min(self.next_due or due, due)
        self.progress[place][schedule.key] = schedule.progress(schedule.planned_through)
        for period in calendar.open_periods(schedule.planned_through, self._now):
            unready = [repo for repo in repos if not self._is_ready(repo, calendar, period)]
            if any(repo.id not in optional for repo in unready):
                return
            self.progress[place][schedule.key] = schedule.progress(period)
            yield period

    def _is_ready(self, repo: Repo, calendar: Calendar, period: Recurring) -> bool:
        """Whether GitHub has been asked about it since the period fell due. If not, that is put in the plan."""
        start = period.start(calendar.config.zone)
        due = calendar.due_at(period)
        if len(period.whole_months) > 1 and start < repo.wanted_since:
            self.read_back[repo.id] = min(start, self.read_back.get(repo.id, start))
            return False
        if not repo.is_read_since(max(start, repo.wanted_since)):
            return False
        if repo.checked_at and repo.checked_at >= due:
            return True
        if (self.installed.installation.surveyed_at or due) < due:
            self.needs_survey = True
            return False
        if not repo.has_moved and repo.id not in self._active(calendar.config, period):
            return True
        # Titles and labels are mended soon after merging, so of a long period only the last month is read again.
        since = max(start, period.months[-1].start(calendar.config.zone)) if period.whole_months else start
        self.rechecks[repo.id] = min(since, self.rechecks.get(repo.id, since))
        return False

    def _first_month_limit(self) -> tuple[set[int], set[int]]:
        """Of those added together with no digest.yml: the ones past the busiest, and the ones not yet rankable."""
        unconfigured = (repo for repo in self.repos.values() if not (self.installed.installation.config or repo.config))
        together = grouped((repo.added_at, repo) for repo in unconfigured if repo.has_issues and not repo.archived)
        passed_over, undecided = set[int](), set[int]()
        for added_at, repos in together.items():
            if len(repos) <= BUSIEST:
                continue
            if any(not repo.read_since and repo.id not in self._stuck for repo in repos):
                undecided.update(repo.id for repo in repos)
                continue
            counts = self._active(Config(), Calendar(Config(), added_at).first)
            passed_over.update(repo.id for repo in sorted(repos, key=lambda repo: -counts.get(repo.id, 0))[BUSIEST:])
        return passed_over, undecided

    def own(self, repo: Repo, schedule: Running, period: Period) -> Iterator[DigestId]:
        for kind in _own_kinds(self.installed, repo, schedule):
            subjects = self._people([repo], schedule.calendar.config, period) if kind == "contributor" else [None]
            for person in subjects:
                yield self._id(kind, period, repository_id=repo.id, person=person, team=schedule.team_key)

    def _active(self, config: Config, period: Period) -> dict[int, int]:
        return self._counts(period.start(config.zone), period.end(config.zone))

    def _people(self, repos: Collection[Repo], config: Config, period: Period) -> list[str]:
        span = period.start(config.zone), period.end(config.zone)
        took_part = change_queries.accounts_in(self._connection, self.installed.id, [repo.id for repo in repos], *span)
        return sorted(took_part - self._opted_out)


def decide(connection: Connection, installation: int, now: datetime) -> Plan | None:
    installed = load_installation_config(connection, installation)
    if not installed or not installed.installation.surveyed_at:
        return None
    made = Plan(connection, installed, now)
    made.plan_repositories()
    made.plan_roll_ups()
    return made


def asked_for(
    connection: Connection, installed: InstallationConfig, repo: Repo | None, period: Period
) -> list[DigestId]:
    """A repository's own digests of any period, due or not, or with None those that go to the hub.

    A team has one only if its schedule has such periods.
    """
    config = installed.config(repo) or installed.defaults
    now = period.end(config.zone)
    made = Plan(connection, installed, now)
    schedules = [Running("", Calendar(config, now), None, None, None)]
    of_teams = [each for each in running_schedules(installed, repo, now) if each.team]
    schedules += [each for each in of_teams if each.calendar.series is type(period)]
    found = chain(*(made.own(repo, each, period) if repo else made.roll_ups(each, period) for each in schedules))
    wanted = (each for each in found if not (each.person and isinstance(period, TagRange)))
    return sorted(wanted, key=lambda each: _ORDER.index(each.scope))


async def plan(runtime: Runtime, target: str) -> datetime | None:
    now = runtime.now()
    if not (decided := await runtime.db.read(decide, int(target), now)):
        return None
    await runtime.db.write(_carry_out, runtime.settings, decided, now)
    return decided.next_due


def _carry_out(connection: Connection, settings: Settings, plan: Plan, now: datetime) -> None:
    installation = plan.installed.id
    if not installations.get(connection, installation):
        return
    # A row for a repository that was transferred meanwhile would take the key that its new owner needs.
    if plan.repos.keys() - repositories.of_installation(connection, installation).keys():
        raise Outdated
    if plan.needs_survey:
        jobs.enqueue(connection, "survey", [installation], installation, now)
    for repo_id, since in plan.rechecks.items():
        ask_recheck(connection, plan.repos[repo_id], since, now)
    for repo_id, since in plan.read_back.items():
        want_since(connection, repo_id, since, now)
    add_posts(connection, plan, now)
    if named_channels(plan.installed, plan.repos.values()):
        offer_newest(connection, installation, now, "skipped")
    end_doubt(connection, plan.installed.installation, now)
    problems = Problems(connection, settings, plan.installed, now).for_notices()
    notices.set_configuration(connection, installation, problems, now)


def add_posts(connection: Connection, plan: Plan, now: datetime) -> None:
    """And notes how far each schedule is planned."""
    installation = plan.installed.id
    drafting = bool(plan.installed.defaults.drafts)
    periods = {digest.period for digest in (*plan.digests, *plan.passed_over)}
    known = {post.key: post for post in posts.of_installation(connection, installation, periods)}

    def is_new(digest: DigestId) -> bool:
        final = known.get(str(digest))
        return digest.key(draft=drafting) not in known and not (final and (final.node_id or final.asked_for))

    quiet = [(digest, False) for digest in plan.passed_over if is_new(digest)]
    posts.add_digests(connection, installation, quiet, now, state="skipped", reason="not_busiest")
    for place, scope in enumerate(_ORDER):
        new = [(digest, drafting) for digest in plan.digests if digest.scope == scope and is_new(digest)]
        keys = posts.add_digests(connection, installation, new, now)
        jobs.enqueue(connection, "publish", keys, installation, now + timedelta(microseconds=place))
    for id_, progress in plan.progress.items():
        if id_ is None:
            installations.change(connection, installation, schedules=progress)
        elif plan.repos[id_].schedules != progress:
            repositories.change(connection, id_, schedules=progress)

"""Where a deployment stands, for the admin page and `digestbot status`. These attributes are that command's JSON."""

from collections.abc import Collection, Mapping
from datetime import datetime
from functools import partial
from typing import Any, Literal

from pydantic_core import to_json
from sqlalchemy import Connection

from bot.app import due_messages
from bot.app.installation_config import InstallationConfig, every_installation, running_schedules
from bot.app.problems import Problem, Problems, of_failing
from bot.app.sync.follow_installations import APP_URL
from bot.app.target import explanation
from bot.config.settings import Settings
from bot.domain.period import Month, parse_period
from bot.store import deliveries, jobs, meta, people, posts, preferences, repositories
from bot.store.rows import Delivery, Job, Post, Repo

State = Literal["failed", "due", "skipped", "gone", "posted"]
Stage = Literal["not installed", "held up", "posted", "working", "no repositories", "turned off", "nothing to post"]
_MISSING = "GitHub does not find its post. It counts as gone if that lasts for a day."
_NOT_IN_JSON = ("period_kind", "order", "app_url", "is_busy", "is_being_installed")


class DigestStatus:
    def __init__(self, post: Post, subject: str, error: str | None) -> None:
        period = parse_period(post.period or "")
        self.month = str(period) if period.kind == "month" else None
        self.period = str(period)
        self.label = period.label
        self.kind = post.scope
        self.subject = subject
        self.draft = post.is_draft
        self.state: State = "failed" if error or (post.reason == "refused" and post.state != "gone") else post.state
        self.reason = error or (_MISSING if post.missing_since else explanation(post))
        self.url = post.url
        self.period_kind = period.kind
        self.order = -period.last_day.toordinal(), -period.first_day.toordinal(), subject.lower()

    @property
    def name(self) -> str:
        return f"{self.subject} (draft)" if self.draft else self.subject


class MessageStatus:
    def __init__(self, delivery: Delivery, digest: DigestStatus) -> None:
        self.channel = delivery.channel
        self.period = digest.period
        self.subject = digest.subject
        self.state = delivery.state
        self.reason = due_messages.explanation(delivery)
        self.next_try = delivery.not_before if delivery.state == "due" and delivery.failures else None

    @property
    def name(self) -> str:
        return f"{self.subject} ({self.period})"


class FailingJob:
    def __init__(self, job: Job, repos: Mapping[int, Repo]) -> None:
        repo = repos.get(int(job.target)) if job.kind in ("sync", "backfill") else None
        self.kind = job.kind
        self.target = repo.name if repo else job.target
        self.failures = job.failures
        self.set_aside = job.set_aside
        self.next_try = job.not_before
        self.error = job.error
        self.delivery = job.delivery


class Limit:
    def __init__(self, installation: int, lanes: Mapping[str, datetime]) -> None:
        is_pacing = "watch" not in lanes
        self.installation = installation
        self.what = "All work waits" if not is_pacing else "Posting waits" if "write" in lanes else "Reading waits"
        self.cause = "This hour's share of GitHub's limits is used" if is_pacing else "GitHub's rate limit is reached"
        self.next_try = max(lanes.values())
        self.is_pacing = is_pacing
        """Whether it is our own spreading of work over the hour, which is no problem."""


class InstallationStatus:
    def __init__(
        self,
        connection: Connection,
        settings: Settings,
        installed: InstallationConfig,
        now: datetime,
        month: Month | None,
    ) -> None:
        id_, repos = installed.id, repositories.of_installation(connection, installed.id)
        failing = [job for job in jobs.of_installation(connection, id_) if job.failures]
        errors = {job.target: job.error for job in failing if job.kind in ("publish", "retract")}
        rows = [post for post in posts.of_installation(connection, id_, [month] if month else None) if post.period]
        subject = partial(subject_of, connection, installed, repos)
        digests = {post.key: DigestStatus(post, subject(post), errors.get(post.key)) for post in rows}
        messages = deliveries.of_installation(connection, id_)
        places: list[Repo | None] = [None] if installed.hub else []
        places += [repo for repo in repos.values() if (config := installed.config(repo)) and config.enabled]
        schedules = [each for place in places for each in running_schedules(installed, place, now)]
        self.id = id_
        self.login = installed.login
        self.suspended = installed.installation.suspended
        self.has_hub = installed.hub is not None
        self.repositories = len(repos)
        self.last_month_read = sum(repo.read_since is not None for repo in repos.values())
        self.history_read = sum(repo.is_read_since(repo.wanted_since) for repo in repos.values())
        self.percent_read = _percent_read(repos.values(), now)
        self.next_due = min((schedule.calendar.next_due(now) for schedule in schedules), default=None)
        self.problems = Problems(connection, settings, installed, now).every()
        self.digests = sorted(digests.values(), key=lambda digest: digest.order)
        """Newest period first."""
        self.messages = [MessageStatus(each, digests[each.post]) for each in messages if each.post in digests]
        self.failing = [FailingJob(job, repos) for job in failing]
        self.rules = [
            {"subject": subject(post), "number": rule.number, "rule": str(rule)}
            for key in preferences.ruled_subjects(connection, id_).values()
            if (post := posts.unsaved(key, id_, installed.installation.account_id, 0))
            for rule in preferences.rules_of(connection, id_, key)
        ]


class Status:
    def __init__(self, connection: Connection, settings: Settings, now: datetime, month: Month | None = None) -> None:
        failing, installed = jobs.failing_without_installation(connection), every_installation(connection)
        self.schema = 1
        self.jobs_due = jobs.count_waiting(connection, now)["due"]
        self.problems = list(of_failing(failing, {}))
        self.failing = [FailingJob(job, {}) for job in failing]
        """Both are of the App's own jobs, and of installations that are not recorded yet."""
        self.installations = [InstallationStatus(connection, settings, each, now, month) for each in installed]
        self.limits = [Limit(id_, lanes) for id_, lanes in jobs.held_lanes(connection, now).items()]
        self.app_url = meta.get(connection, APP_URL)
        self.is_busy = any(installation != jobs.APP for installation, _ in jobs.busy_lanes(connection, now))
        """Whether any job is due, other than those that wait for a limit."""
        self.is_being_installed = jobs.first(connection, kind="account") is not None

    @property
    def posts(self) -> list[DigestStatus]:
        return [post for each in self.installations for post in each.digests]

    @property
    def posted(self) -> int:
        return sum(bool(post.url) and post.state != "gone" for post in self.posts)

    @property
    def all_problems(self) -> list[Problem]:
        return [*self.problems, *(problem for each in self.installations for problem in each.problems)]

    @property
    def stage(self) -> Stage:
        if not (self.installations or self.is_being_installed):
            return "not installed"
        if self.posted:
            return "posted"
        states = {post.state for post in self.posts}
        if "failed" in states or any(problem.next_try for problem in self.all_problems):
            return "held up"
        if self.is_busy or "due" in states or any(each.percent_read < 100 for each in self.installations):
            return "working"
        if not any(each.repositories for each in self.installations):
            return "no repositories"
        return "nothing to post" if any(each.next_due or each.problems for each in self.installations) else "turned off"


def as_json(value: object) -> str:
    def attributes(each: object) -> dict[str, Any]:
        shown = {name: own for name, own in vars(each).items() if name not in _NOT_IN_JSON}
        return shown | {"problems": list(map(str, shown["problems"]))} if "problems" in shown else shown

    return to_json(value, indent=2, fallback=attributes).decode() + "\n"


def subject_of(connection: Connection, installed: InstallationConfig, repos: Mapping[int, Repo], post: Post) -> str:
    repo = repos.get(post.repository_id or 0)
    where = repo.name if repo else "a removed repository" if post.repository_id else installed.login
    if post.team:
        return f"team {post.team} in {where}"
    if not post.person:
        return where
    person = people.by_keys(connection, installed.id, [post.person]).get(post.person)
    return f"{person.login if person else 'an erased person'} in {where}"


def _percent_read(repos: Collection[Repo], now: datetime) -> int:
    """By time, since all repositories are read back together, and so all finish near the end."""
    shares = [
        1 if repo.is_read_since(repo.wanted_since) else (now - (repo.read_since or now)) / (now - repo.wanted_since)
        for repo in repos
    ]
    return int(100 * sum(shares) / len(shares)) if shares else 100

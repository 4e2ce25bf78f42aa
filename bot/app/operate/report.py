"""Where a deployment stands, for the admin page and `digestbot status`. These models are that command's JSON."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from datetime import datetime
from functools import partial
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, InstanceOf, PlainSerializer
from sqlalchemy import Connection

from bot.app import due_messages
from bot.app.installation_config import InstallationConfig, every_installation, running_schedules
from bot.app.problems import Problem, Problems, of_failing
from bot.app.sync.follow_installations import APP_URL
from bot.app.target import explanation
from bot.config.settings import Settings
from bot.domain.period import Month, parse_period
from bot.store import deliveries, jobs, meta, people, posts, preferences, repositories
from bot.store.rows import Delivery, Job, MessageState, Post, Repo

State = Literal["failed", "due", "skipped", "gone", "posted"]
Stage = Literal["not installed", "held up", "posted", "working", "no repositories", "turned off", "nothing to post"]
ProblemText = Annotated[InstanceOf[Problem], PlainSerializer(str)]
_MISSING = "GitHub does not find its post. It counts as gone if that lasts for a day."


class DigestStatus(BaseModel):
    month: str | None
    """None unless its period is one."""
    period: str
    label: str
    kind: str
    subject: str
    draft: bool
    state: State
    reason: str | None
    url: str | None
    period_kind: str = Field(exclude=True)
    order: tuple[int, int, str] = Field(exclude=True)

    @property
    def name(self) -> str:
        return f"{self.subject} (draft)" if self.draft else self.subject


class MessageStatus(BaseModel):
    channel: str
    period: str
    subject: str
    state: MessageState
    reason: str | None
    next_try: datetime | None

    @property
    def name(self) -> str:
        return f"{self.subject} ({self.period})"

    @classmethod
    def of(cls, delivery: Delivery, digest: DigestStatus) -> Self:
        of_what = {"period": digest.period, "subject": digest.subject, "reason": due_messages.explanation(delivery)}
        next_try = delivery.not_before if delivery.state == "due" and delivery.failures else None
        return cls.model_validate(asdict(delivery) | of_what | {"next_try": next_try})


class RuleStatus(BaseModel):
    subject: str
    number: int
    rule: str


class FailingJob(BaseModel):
    kind: str
    target: str
    failures: int
    set_aside: bool
    next_try: datetime
    error: str | None
    delivery: str | None

    @classmethod
    def of(cls, job: Job, repos: Mapping[int, Repo]) -> Self:
        repo = repos.get(int(job.target)) if job.kind in ("sync", "backfill") else None
        target = repo.name if repo else job.target
        return cls(**asdict(job) | {"target": target}, set_aside=job.set_aside, next_try=job.not_before)


class Limit(BaseModel):
    installation: int
    what: str
    cause: str
    next_try: datetime
    is_pacing: bool
    """Whether it is our own spreading of work over the hour, which is no problem."""

    @classmethod
    def of(cls, installation: int, lanes: Mapping[str, datetime]) -> Self:
        is_pacing, until = "watch" not in lanes, max(lanes.values())
        what = "All work waits" if not is_pacing else "Posting waits" if "write" in lanes else "Reading waits"
        cause = "This hour's share of GitHub's limits is used" if is_pacing else "GitHub's rate limit is reached"
        return cls(installation=installation, what=what, cause=cause, next_try=until, is_pacing=is_pacing)


class InstallationStatus(BaseModel):
    id: int
    login: str
    suspended: bool
    has_hub: bool
    repositories: int
    last_month_read: int
    history_read: int
    """How many repositories are read that far."""
    percent_read: int
    next_due: datetime | None
    problems: list[ProblemText]
    posts: list[DigestStatus] = Field(serialization_alias="digests")
    """Newest period first."""
    messages: list[MessageStatus]
    failing: list[FailingJob]
    rules: list[RuleStatus]


class Status(BaseModel):
    version: int = Field(default=1, serialization_alias="schema")
    jobs_due: int
    problems: list[ProblemText]
    failing: list[FailingJob]
    """Both are of the App's own jobs, and of installations that are not recorded yet."""
    installations: list[InstallationStatus]
    limits: list[Limit]
    app_url: str | None = Field(exclude=True)
    is_busy: bool = Field(exclude=True)
    """Whether any job is due, other than those that wait for a limit."""
    is_being_installed: bool = Field(exclude=True)

    @property
    def posts(self) -> list[DigestStatus]:
        return [post for each in self.installations for post in each.posts]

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


def report(connection: Connection, settings: Settings, now: datetime, month: Month | None = None) -> Status:
    failing, installed = jobs.failing_without_installation(connection), every_installation(connection)
    return Status(
        jobs_due=jobs.count_waiting(connection, now)["due"],
        problems=list(of_failing(failing, {})),
        failing=[FailingJob.of(job, {}) for job in failing],
        installations=[_installation(connection, settings, each, now, month) for each in installed],
        limits=[Limit.of(id_, lanes) for id_, lanes in jobs.held_lanes(connection, now).items()],
        app_url=meta.get(connection, APP_URL),
        is_busy=any(installation != jobs.APP for installation, _ in jobs.busy_lanes(connection, now)),
        is_being_installed=jobs.first(connection, kind="account") is not None,
    )


def subject_of(connection: Connection, installed: InstallationConfig, repos: Mapping[int, Repo], post: Post) -> str:
    repo = repos.get(post.repository_id or 0)
    where = repo.name if repo else "a removed repository" if post.repository_id else installed.login
    if post.team:
        return f"team {post.team} in {where}"
    if not post.person:
        return where
    person = people.by_keys(connection, installed.id, [post.person]).get(post.person)
    return f"{person.login if person else 'an erased person'} in {where}"


def _installation(
    connection: Connection, settings: Settings, installed: InstallationConfig, now: datetime, month: Month | None
) -> InstallationStatus:
    repos = repositories.of_installation(connection, installed.id)
    failing = [job for job in jobs.of_installation(connection, installed.id) if job.failures]
    errors = {job.target: job.error for job in failing if job.kind in ("publish", "retract")}
    rows = [post for post in posts.of_installation(connection, installed.id, [month] if month else None) if post.period]
    subject = partial(subject_of, connection, installed, repos)
    digests = {post.key: _digest(post, subject(post), errors.get(post.key)) for post in rows}
    messages = deliveries.of_installation(connection, installed.id)
    places: list[Repo | None] = [None] if installed.hub else []
    places += [repo for repo in repos.values() if (config := installed.config(repo)) and config.enabled]
    schedules = [each for place in places for each in running_schedules(installed, place, now)]
    return InstallationStatus(
        id=installed.id,
        login=installed.login,
        suspended=installed.installation.suspended,
        has_hub=installed.hub is not None,
        repositories=len(repos),
        last_month_read=sum(repo.read_since is not None for repo in repos.values()),
        history_read=sum(repo.is_read_since(repo.wanted_since) for repo in repos.values()),
        percent_read=_percent_read(repos.values(), now),
        next_due=min((schedule.calendar.next_due(now) for schedule in schedules), default=None),
        problems=Problems(connection, settings, installed, now).every(),
        posts=sorted(digests.values(), key=lambda digest: digest.order),
        messages=[MessageStatus.of(each, digests[each.post]) for each in messages if each.post in digests],
        failing=[FailingJob.of(job, repos) for job in failing],
        rules=[
            RuleStatus(subject=subject(post), number=rule.number, rule=str(rule))
            for key in preferences.ruled_subjects(connection, installed.id).values()
            if (post := posts.unsaved(key, installed.id, installed.installation.account_id, 0))
            for rule in preferences.rules_of(connection, installed.id, key)
        ],
    )


def _percent_read(repos: Collection[Repo], now: datetime) -> int:
    """By time, since all repositories are read back together, and so all finish near the end."""
    shares = [
        1 if repo.is_read_since(repo.wanted_since) else (now - (repo.read_since or now)) / (now - repo.wanted_since)
        for repo in repos
    ]
    return int(100 * sum(shares) / len(shares)) if shares else 100


def _digest(post: Post, subject: str, error: str | None) -> DigestStatus:
    period = parse_period(post.period or "")
    return DigestStatus(
        month=str(period) if period.kind == "month" else None,
        period=str(period),
        label=period.label,
        kind=post.scope,
        subject=subject,
        draft=post.is_draft,
        state="failed" if error or (post.reason == "refused" and post.state != "gone") else post.state,
        reason=error or (_MISSING if post.missing_since else explanation(post)),
        url=post.url,
        period_kind=period.kind,
        order=(-period.last_day.toordinal(), -period.first_day.toordinal(), subject.lower()),
    )

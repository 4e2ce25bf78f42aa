"""What would be posted and sent next, and why the rest would not. The models are the JSON of `digestbot plan`.

The planner and the checks before posting run as they do on the server, but on a copy of the database.
No digest is built: each repository's work is counted once, for all the digests that draw on it.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, partial
from itertools import groupby
from typing import Any, NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection

from bot.analysis.scope_entries import takes_in
from bot.app import due_messages
from bot.app.change_loader import Detail
from bot.app.deliver.send_job import channel_for, withheld_for
from bot.app.digests.inputs import for_all_time, members_of
from bot.app.digests.make import why_no_model
from bot.app.digests.post import require_enough, require_read
from bot.app.due_messages import channels_for, offer_newest
from bot.app.installation_config import InstallationConfig, Running, installations_of, is_named, running_schedules
from bot.app.operate.report import subject_of
from bot.app.plan import add_posts, decide
from bot.app.privacy import Audience
from bot.app.problems import Problems, why_hub_shows_nothing
from bot.app.runtime import time_for
from bot.app.target import Obstacle, Target, explain, locate, target_of
from bot.config.digest_yml import Config, Medium
from bot.config.settings import Settings
from bot.domain.github_records import ConfigText
from bot.domain.period import Period
from bot.domain.scope import Scope
from bot.errors import InputError
from bot.groups import grouped
from bot.render.digest_markdown import MOST_COMMENTS
from bot.store import change_queries, deliveries, editions, installations, posts, repositories
from bot.store.backup import scratch_copy
from bot.store.rows import DigestId, Post, Repo, series_of
from bot.writing.editor.cost import Cost, estimate


class Named(BaseModel):
    period: str
    label: str
    subject: str


class PlannedPost(Named):
    place: str
    medium: Medium
    draft: bool
    writes: int
    tokens: int = 0
    """About what the editor will take."""
    dollars: float | None = 0
    """None if the model's price is not known."""


class PlannedMessage(Named):
    channel: str
    public_part: bool = False
    """Whether it leaves out private work that the post has."""
    awaits_publish: bool = False


class LeftOut(Named):
    channel: str | None = None
    """None if it is the post that is left out."""
    reason: str


class Round(BaseModel):
    """What falls due at one time. A later one goes by the work that has landed so far."""

    at: datetime
    is_now: bool
    posts: list[PlannedPost] = []
    messages: list[PlannedMessage] = []
    left_out: list[LeftOut] = []
    seconds: float = 0
    """The least time that GitHub's limits allow for its writes."""
    tokens_left: int = 0
    """Of its month's cap, once the earlier rounds are paid for."""

    @property
    def tokens(self) -> int:
        return sum(post.tokens for post in self.posts)


class Forecast:
    def __init__(self, connection: Connection, settings: Settings, installed: InstallationConfig, now: datetime):
        is_working = installed.installation.surveyed_at and not installed.installation.suspended
        self.login = installed.login
        self.problems = Problems(connection, settings, installed, now).every()
        self.rounds = _Forecaster(connection, settings, installed, now).rounds() if is_working else []


_FREE = Cost(0, 0)
_LINES_OF_A_PAGE = 600
"""About as many as fit in a post, with their titles shortened."""


@dataclass
class _Work:
    """What one person, or anyone, did in one repository and period."""

    commits: Counter[str] = field(default_factory=Counter)
    """How many of their own changes each one stands for. A commit that repositories share counts once."""
    lines: int = 0


class _Size(NamedTuple):
    changes: int
    lines: int
    sources: list[Repo]


class Trial(NamedTuple):
    """A digest.yml to go by in place of the committed one."""

    text: str
    repository: str | None = None
    """None for the organisation's."""


def forecast(
    record: Connection, settings: Settings, now: datetime, owner: str | None = None, trial: Trial | None = None
) -> list[Forecast]:
    with scratch_copy(record) as connection:
        if trial:
            _put_in_place(connection, installations_of(connection, owner), trial)
        return [Forecast(connection, settings, each, now) for each in installations_of(connection, owner)]


def _put_in_place(connection: Connection, chosen: list[InstallationConfig], trial: Trial) -> None:
    if chosen[1:]:
        logins = ", ".join(each.login for each in chosen)
        raise InputError(f"say whose digest.yml it is, with --owner and one of {logins}")
    [installation], file = chosen, ConfigText(".github/digest.yml", trial.text)
    if trial.repository is None:
        installations.change(connection, installation.id, config=file, valid_config=file)
        return
    repos = repositories.of_installation(connection, installation.id).values()
    if not (repo := next((repo for repo in repos if is_named(repo, trial.repository)), None)):
        raise InputError(f"the App is not installed on a repository {trial.repository} of {installation.login}")
    repositories.change(connection, repo.id, config=file)


class _Forecaster:
    def __init__(self, connection: Connection, settings: Settings, installed: InstallationConfig, now: datetime):
        self._connection, self._settings, self._installed, self._now = connection, settings, installed, now
        self._repos = repositories.of_installation(connection, installed.id)
        self._active = cache(partial(change_queries.counts, connection, installed.id))
        self._told = set[str]()
        self._counted = defaultdict[Hashable, dict[int, dict[str | None, _Work]]](dict)

    def rounds(self) -> list[Round]:
        connection, installed, repos = self._connection, self._installed, self._repos.values()
        schedules = [(repo, each) for repo in (None, *repos) for each in running_schedules(installed, repo, self._now)]
        later = grouped((each.calendar.next_due(self._now), (repo, each)) for repo, each in schedules)
        rounds = [self._round(self._now, schedules), *(self._round(at, later[at]) for at in sorted(later))]
        for month, together in groupby(rounds, lambda each: f"{each.at.astimezone(UTC):%Y-%m}"):
            left = self._settings.llm_monthly_tokens - editions.spent(connection, installed.id, month)
            for each in together:
                each.tokens_left = max(left, 0)
                left -= each.tokens
        return rounds

    def _round(self, at: datetime, schedules: list[tuple[Repo | None, Running]]) -> Round:
        found = Round(at=at, is_now=at == self._now)
        for repo_id in self._repos:  # as if GitHub had just been asked for news
            repositories.change(self._connection, repo_id, checked_at=at)
        plan = decide(self._connection, self._installed.id, at)
        assert plan
        # Those that the planner leaves out get a row too, so that the checks say why.
        plan.digests += [each for repo, schedule in schedules for each in self._candidates(repo, schedule, at)]
        add_posts(self._connection, plan, at)
        periods = {str(digest.period) for digest in plan.digests}
        rows = posts.of_installation(self._connection, self._installed.id)
        started = {_series(post) for post in rows if post.state == "posted"}
        for post in rows:
            if post.period and post.key not in self._told and (post.period in periods or post.state == "due"):
                self._told.add(post.key)
                self._judge(found, post, closes_another=_series(post) in started and post.period_kind != "release")
        if found.is_now:
            self._add_waiting_messages(found)
        writes = sum(post.writes for post in found.posts)
        found.seconds = time_for(writes, self._settings.write_interval).total_seconds()
        return found

    def _candidates(self, repo: Repo | None, schedule: Running, at: datetime) -> Iterator[DigestId]:
        period = schedule.calendar.latest(at)
        account = self._installed.installation.account_id
        if schedule.team:
            yield DigestId("team", period, account, repo.id if repo else None, team=schedule.team_key)
        elif repo:
            yield DigestId("repository", period, account, repo.id)
        elif schedule.calendar.config.enabled and "organization" in schedule.calendar.config.digests:
            yield DigestId("organization", period, account)

    def _judge(self, found: Round, post: Post, *, closes_another: bool) -> None:
        target = target_of(self._connection, self._installed, post)
        name = self._name(target)
        if post.state in ("posted", "gone"):
            reason = "It is posted already." if post.state == "posted" else "Someone deleted or transferred its post."
            found.left_out.append(LeftOut(**name, reason=reason))
            return
        try:
            pages, cost = self._outlay(target)
            place, medium = target.writable_place()
        except Obstacle as obstacle:
            found.left_out.append(LeftOut(**name, reason=self._why(target, obstacle)))
            return
        # A discussion takes a second write for its label, and closing the digest before takes one.
        writes = pages + (medium == "discussion") + closes_another
        new = PlannedPost(**name, place=place.name, medium=medium, draft=post.is_draft, writes=writes, **asdict(cost))
        found.posts.append(new)
        published = replace(target, post=replace(post, key=post.twins[0]), place=target.destination)
        for channel in channels_for(self._installed, target.repo, post.team):
            self._add_message(found, published, channel, awaits_publish=post.is_draft)

    def _outlay(self, target: Target) -> tuple[int, Cost]:
        """Its pages and the editor's cost. Raises Obstacle."""
        size = self._size(target, target.audience)
        if target.post.period_kind != "release":
            require_enough(target, size.changes)
        pages = 1 + min(size.lines // _LINES_OF_A_PAGE, MOST_COMMENTS)
        if why_no_model(self._settings, size.sources):
            return pages, _FREE
        edition = editions.get(self._connection, self._installed.id, str(target.id))
        is_settled = edition.text or edition.failed_on
        return pages, _FREE if is_settled else estimate(self._settings, target.id.scope, size.changes)

    def _size(self, target: Target, audience: Audience) -> _Size:
        """Raises Obstacle. What a release contains is read only when it is posted."""
        id_, config, team = target.id, target.config(), target.team
        repos = [target.repo] if target.repo else list(self._repos.values())
        if id_.period.kind == "release":
            return _Size(0, 0, repos)
        start, counted = id_.period.start(config.zone), self._counted[id_.period, config.zone, repr(team)]
        repos = [repo for repo in repos if takes_in(team.team, repo.name)] if team else repos
        for repo in (repo for repo in repos if repo.id not in counted):
            is_active = repo.id in self._active(start, id_.period.end(config.zone))
            counted[repo.id] = self._count(repo, id_.period, config, team) if is_active else {}
        if id_.person:
            repos = [repo for repo in repos if id_.person in counted[repo.id] or not repo.is_read_since(start)]
        read, unread = members_of(audience, id_, repos, start)
        require_read(self._connection, target, unread)
        if not (sources := [repo for repo in read if id_.person in counted[repo.id]]):
            raise Obstacle("quiet" if read or id_.person else "nothing_visible")
        works = [counted[repo.id][id_.person] for repo in sources]
        commits = {sha: count for work in works for sha, count in work.commits.items()}
        return _Size(sum(commits.values()), sum(work.lines for work in works), sources)

    def _count(self, repo: Repo, period: Period, config: Config, team: Scope | None) -> dict[str | None, _Work]:
        """By the key of each person who had a part, and under None for all people."""
        operator, start = Audience(self._installed, ()), period.start(config.zone)
        detail: Detail = "files" if team else "facts"
        inputs = for_all_time(self._connection, operator, [repo], config, "", start, detail=detail)
        found = defaultdict[str | None, _Work](_Work)
        for entry in inputs.records(team or Scope("repository", repo.name)).entries(period):
            authors = set() if entry.automated else {None, entry.author.key if entry.author else None}
            for key in authors:
                found[key].commits[entry.change.sha or entry.id] += 1
            for key in authors.union(each.key for each in (*entry.coauthors, *entry.reviewers)):
                found[key].lines += 1
        return found

    def _why(self, target: Target, obstacle: Obstacle) -> str:
        is_roll_up = target.place and not target.repo and target.post.scope != "contributor"
        if is_roll_up and obstacle.reason in ("quiet", "nothing_visible"):
            with suppress(Obstacle):
                self._size(target, Audience(self._installed, ()))
                return why_hub_shows_nothing(self._installed)
        return explain(obstacle.reason, obstacle.detail, target.id.period.kind)

    def _add_waiting_messages(self, found: Round) -> None:
        offer_newest(self._connection, self._installed.id, self._now, "skipped")
        for delivery in deliveries.of_installation(self._connection, self._installed.id):
            if delivery.state == "due" and (target := locate(self._connection, delivery.post)):
                self._add_message(found, target, delivery.channel, awaits_publish=False)

    def _add_message(self, found: Round, target: Target, name: str, *, awaits_publish: bool) -> None:
        public_part = False
        try:
            channel = channel_for(self._settings, target, name)
            if not (target.repo or channel.private):
                try:
                    part = self._size(target, replace(target, public_only=True).audience)
                except Obstacle as obstacle:
                    raise withheld_for(obstacle, target, channel) from None
                public_part = part != self._size(target, target.audience)
        except due_messages.Withheld as withheld:
            reason = due_messages.explain(withheld.reason, name)
            found.left_out.append(LeftOut(**self._name(target), channel=name, reason=reason))
        else:
            how = {"public_part": public_part, "awaits_publish": awaits_publish}
            found.messages.append(PlannedMessage(**self._name(target), channel=name, **how))

    def _name(self, target: Target) -> dict[str, Any]:
        period = target.id.period
        subject = subject_of(self._connection, self._installed, self._repos, target.post)
        return {"period": str(period), "label": period.label, "subject": subject}


def _series(post: Post) -> tuple[str, str | None]:
    return series_of(post.key), post.period_kind

"""The admin page's digests, built from what is recorded: any one on request, and a sample written both ways."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import cast

from sqlalchemy import Connection

from bot.app.digests.edit_job import ask_editor
from bot.app.digests.make import MadeDigest, make_digest, why_no_model
from bot.app.digests.post import made_for
from bot.app.installation_config import InstallationConfig, every_installation, is_named
from bot.app.privacy import Audience
from bot.app.target import Obstacle, Target, locate
from bot.config.digest_yml import team_key
from bot.config.settings import Settings
from bot.domain.period import Month, Period, TagRange, Week, parse_period
from bot.domain.scope import Scope
from bot.errors import InputError
from bot.render.html import digest_html, opening_html
from bot.store import change_queries, editions, installations, jobs, people, posts, preferences, repositories
from bot.store.rows import DigestId, Repo
from bot.writing.editor.failures import SENTENCES, Failure
from bot.writing.editor.layout import write


def preview(connection: Connection, subject: str, period: str, settings: Settings, now: datetime) -> str:
    """A page of HTML, with what the readers of its post would see. Raises InputError."""
    installed, repo, scope = _find(connection, subject)
    if not (config := installed.config(repo)):
        raise InputError(f"digest.yml is invalid: {installed.config_error(repo)}")
    asked = _period(connection, installed, period or "last-month", now.astimezone(config.zone).date())
    if isinstance(asked, TagRange) and not repo:
        raise InputError(f"{period!r} is read as tags, and those belong to one repository")
    person, team = scope.person.key if scope.person else None, team_key(scope.name) if scope.team else None
    id_ = DigestId(scope.kind, asked, installed.installation.account_id, repo.id if repo else None, person, team)
    try:
        made = make_digest(connection, settings, id_, Audience(installed, (repo or installed.hub,)), config)
    except Obstacle as obstacle:
        raise InputError(str(obstacle)) from None
    if made.inputs.unread:
        raise InputError(f"the history of {made.inputs.unread[0].name} is not read that far yet")
    opted_out = preferences.people_opted_out(connection, installed.id)
    if scope.person in opted_out or scope.is_only_of(opted_out):
        raise InputError(f"{scope.name} has opted out")
    return digest_html(made.digest, made.narrative)


def _period(connection: Connection, installed: InstallationConfig, typed: str, today: date) -> Period:
    """Also as the page itself writes it: `September 2025`, `Week of 8 September 2025`."""
    for series, form in ((Month, "%B %Y"), (Month, "%b %Y"), (Week, "Week of %d %B %Y")):
        with suppress(ValueError):
            return series.containing(datetime.strptime(typed, form).replace(tzinfo=UTC).date())
    listed = map(parse_period, {post.period for post in posts.of_installation(connection, installed.id) if post.period})
    return next((each for each in listed if each.label == typed), None) or parse_period(typed, today)


def _find(connection: Connection, subject: str) -> tuple[InstallationConfig, Repo | None, Scope]:
    """A subject is written as `status` does: `acme`, `acme/api`, `alice in acme` or `team Web in acme/api`."""
    who, _, where = subject.strip().rpartition(" in ")
    for installed in every_installation(connection):
        repos = repositories.of_installation(connection, installed.id).values()
        is_whole = where.lower() == installed.login.lower()
        repo = None if is_whole else next((repo for repo in repos if is_named(repo, where)), None)
        if (is_whole or repo) and (scope := _scope(connection, installed, repo, who)):
            return installed, repo, scope
        if not who and (scope := _scope(connection, installed, None, where)):
            return installed, None, scope
        for repo in () if who else repos:
            if team := installed.team_scope(repo, team_key(where.removeprefix("team "))):
                return installed, repo, team
    raise InputError(f"no organisation, repository, team or person is called {subject!r}")


def _scope(connection: Connection, installed: InstallationConfig, repo: Repo | None, who: str) -> Scope | None:
    if not who:
        return Scope("repository", repo.name) if repo else Scope("organization", installed.login)
    if team := installed.team_scope(repo, team_key(who.removeprefix("team "))):
        return team
    found = people.by_logins(connection, installed.id, [who.removeprefix("@")]).values()
    return next((Scope("contributor", person.login or who, person) for person in found), None)


class Sample:
    """One digest's opening as HTML, by each writer."""

    def __init__(self, made: MadeDigest, is_asked_for: bool) -> None:
        self.title = made.digest.title
        self.built_in = opening_html(made.digest, write(made.digest, made.brief, None))
        self.edited = opening_html(made.digest, made.narrative) if made.narrative.model else None
        self.failure = made.stored.failure and SENTENCES[cast(Failure, made.stored.failure)]
        self.is_being_written = is_asked_for and not self.failure


def sample(connection: Connection, settings: Settings) -> Sample | None:
    if target := _sample_post(connection, settings):
        with suppress(Obstacle):
            return Sample(made_for(connection, settings, target), bool(jobs.get(connection, "edit", target.post.key)))
    return None


def ask_for_sample(connection: Connection, settings: Settings, now: datetime) -> None:
    """It is the post's own edition, so it is paid for once."""
    if target := _sample_post(connection, settings):
        stored = replace(editions.get(connection, target.installed.id, target.post.key), failure=None, failed_on=None)
        editions.save(connection, stored)
        ask_editor(connection, target, stored, 0, now)


def private_repositories(connection: Connection) -> int:
    owned = (repositories.of_installation(connection, each.id) for each in installations.every(connection))
    return sum(repo.visibility != "public" for repos in owned for repo in repos.values())


def _sample_post(connection: Connection, settings: Settings) -> Target | None:
    """Of the newest repository digests that the model may edit, the busiest."""
    for installation in installations.every(connection):
        repos = repositories.of_installation(connection, installation.id)
        posted = [
            (post, parse_period(post.period))
            for post in posts.of_installation(connection, installation.id)
            if post.scope == "repository" and post.state == "posted" and post.period and post.period_kind != "release"
            if (repo := repos.get(post.repository_id or 0)) and not why_no_model(settings, [repo]) and not post.is_draft
        ]
        if newest := max((period for _, period in posted), key=lambda each: each.last_day, default=None):
            counts = change_queries.counts(connection, installation.id, newest.start(UTC), newest.end(UTC))
            alike = [post for post, period in posted if period == newest]
            return locate(connection, max(alike, key=lambda post: counts.get(post.repository_id or 0, 0)).key)
    return None

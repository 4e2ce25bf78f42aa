"""Following an installation's repositories and its organisation's digest.yml."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.installation_config import UNSEEN_DEFAULTS, InstallationConfig, holds_defaults
from bot.app.runtime import Runtime, Session
from bot.domain.github_records import ConfigText, Facts
from bot.domain.period import Month
from bot.github.repository_facts import current_facts, list_repositories, read_defaults
from bot.store import gaps, installations, jobs, posts, repositories
from bot.store.rows import Repo

_log = logging.getLogger(__name__)
_EVERY = timedelta(hours=1)
_DEFAULTS_EVERY = timedelta(hours=8)


async def survey(runtime: Runtime, target: str) -> datetime | None:
    installation = await runtime.db.read(installations.get, int(target))
    if not installation:
        return None
    session, started = runtime.session(installation.id), runtime.now()
    listed = await list_repositories(session.client)
    known = await runtime.db.read(repositories.of_installation, installation.id)
    if known.keys() - {facts.id for facts in listed}:
        # Pages shift when a repository is added or removed mid-listing, and forgetting one cannot be undone.
        listed += await list_repositories(session.client)
    home = next(filter(holds_defaults, listed), None)
    home_moved = home and (home.id not in known or home.pushed_at != known[home.id].pushed_at)
    if home_moved or not installation.config_read_at or started - installation.config_read_at > _DEFAULTS_EVERY:
        await refresh_defaults(session, (home or listed[0]).name.partition("/")[0] if listed else installation.login)
    since = history_start(started, runtime.settings.history_months)
    await runtime.db.write(_record, installation.id, {facts.id: facts for facts in listed}, since, started)
    return started + _EVERY


async def refresh_defaults(session: Session, owner: str) -> None:
    visible, config = await read_defaults(session.client, owner)
    await session.db.write(save_defaults, session.installation, visible, config, session.now())


async def confirm(session: Session, repos: Collection[Repo]) -> bool:
    """Ask GitHub whether what we know of these still holds. If not, record the news and return False."""
    node_ids = sorted({repo.node_id for repo in repos})
    current = {facts.id: facts for facts in await current_facts(session.client, node_ids)}
    outdated = [repo for repo in repos if repo.id not in current or _standing(current[repo.id]) != _standing(repo)]
    if outdated:
        await session.db.write(_correct, outdated, current, session.now())
    return not outdated


def observe(connection: Connection, repo: Repo, facts: Facts, now: datetime) -> None:
    """Record what GitHub now says of a repository, and set going whatever follows from it."""
    if facts.pushed_at == repo.pushed_at and _standing(facts) == _standing(repo):
        return
    names = sorted({*repo.former_names, repo.name.lower()} - {facts.name.lower()})
    repositories.change(connection, repo.id, **asdict(facts), former_names=names)
    if facts.visibility != repo.visibility:
        outdated_posts.recheck_privacy(connection, repo.installation_id, repo, now)
    if (facts.has_issues, facts.has_discussions) != (repo.has_issues, repo.has_discussions):
        outdated_posts.search_anew(connection, repo.id, repo.installation_id, now)
    if _standing(facts) != _standing(repo):
        outdated_posts.recheck_newest(connection, repo.installation_id, repo, now)
        outdated_posts.retry_skipped(connection, repo.installation_id, now)


def history_start(now: datetime, months: int) -> datetime:
    """Early enough to hold that many whole months in any time zone."""
    return (Month.of(now - outdated_posts.WIDEST_OFFSET, UTC) - months).start(UTC) - outdated_posts.WIDEST_OFFSET


def _standing(facts: Facts) -> tuple[object, ...]:
    return facts.name, facts.visibility, facts.archived, facts.has_issues, facts.has_discussions


def _record(
    connection: Connection, installation: int, listed: dict[int, Facts], since: datetime, now: datetime
) -> None:
    known = repositories.of_installation(connection, installation)
    for repo in known.values():
        if repo.id in listed:
            observe(connection, repo, listed[repo.id], now)
        else:
            _forget(connection, repo, now)
    added = [facts for facts in listed.values() if facts.id not in known]
    for facts in added:
        if transferred := repositories.get(connection, facts.id):
            _forget(connection, transferred, now)
        repositories.add(connection, installation, facts, wanted_since=since, now=now)
        _take_over_keys(connection, facts.id, installation, now)
        outdated_posts.search_anew(connection, facts.id, installation, now)
    if added:
        outdated_posts.retry_skipped(connection, installation, now)
    queued = {int(job.target) for job in jobs.of_installation(connection, installation, "sync")}
    repos = repositories.of_installation(connection, installation).values()
    # Asking again during a first reading would only have it repeated.
    moved = [repo.id for repo in repos if repo.has_moved and (repo.read_since or repo.id not in queued)]
    incomplete = gaps.repositories_with(connection, installation, due_by=now)
    awaiting = repositories.awaiting_advisories(connection, installation, now)
    jobs.enqueue(connection, "sync", {*moved, *incomplete, *awaiting}, installation, now)
    installations.change(connection, installation, surveyed_at=now)
    outdated_posts.replan(connection, installation, now)


def _take_over_keys(connection: Connection, repo_id: int, installation: int, now: datetime) -> None:
    """A former owner's drafts and notices give up their keys. The search finds them again, to withdraw them."""
    for post in posts.about(connection, repo_id):
        if post.installation_id != installation:
            posts.remove(connection, post.key)
            if post.place_id:
                outdated_posts.search_anew(connection, post.place_id, post.installation_id, now)


def _forget(connection: Connection, repo: Repo, now: datetime) -> None:
    outdated_posts.recheck_privacy(connection, repo.installation_id, repo, now)
    repositories.remove(connection, repo)
    if holds_defaults(repo):
        installations.change(connection, repo.installation_id, config_read_at=None)
        jobs.enqueue(connection, "survey", [repo.installation_id], repo.installation_id, now)


def _correct(connection: Connection, outdated: Sequence[Repo], current: dict[int, Facts], now: datetime) -> None:
    for repo in outdated:
        # After a transfer, the row may already be the new owner's.
        if not repositories.of_installation(connection, repo.installation_id, [repo.id]):
            continue
        # One that we can no longer see counts as private until the survey has settled what became of it.
        unseen = Facts(repo.id, repo.node_id, repo.name, "unseen", True, False, False, repo.pushed_at)
        observe(connection, repo, current.get(repo.id, unseen), now)
        jobs.enqueue(connection, "survey", [repo.installation_id], repo.installation_id, now)


def save_defaults(
    connection: Connection, installation: int, visible: bool, config: ConfigText | None, now: datetime
) -> None:
    before = installations.get(connection, installation)
    installations.change(connection, installation, config=config, config_visible=visible, config_read_at=now)
    if before and not visible and before.config_visible is not False and not before.all_repositories:
        _log.warning(UNSEEN_DEFAULTS.format(before.login))
    if before and before.config != config:
        if InstallationConfig(replace(before, config=config)).config():
            installations.change(connection, installation, valid_config=config)
        posts.release_unposted(connection, installation, None)
        outdated_posts.recheck_privacy(connection, installation, None, now)  # the hub may have changed
        outdated_posts.recheck_newest(connection, installation, None, now)
        old, new = (InstallationConfig(each).defaults for each in (before, replace(before, config=config)))
        if (old.branches, old.people) != (new.branches, new.people):
            jobs.enqueue(connection, "sync", repositories.of_installation(connection, installation), installation, now)

"""Following installations, their repositories and digest.yml, and the webhooks that GitHub could not deliver."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta

import msgspec
from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.installation_config import UNSEEN_DEFAULTS, InstallationConfig, holds_defaults
from bot.app.runtime import Runtime, Session
from bot.domain.github_records import ConfigText, Facts, Hint
from bot.domain.period import Month
from bot.errors import InputError
from bot.github.client import Client, Json
from bot.github.errors import Refused, Unavailable, ignoring
from bot.github.repository_facts import current_facts, list_repositories, moment, read_defaults
from bot.github.webhook_payloads import Payload, hint_of, hint_without_payload, may_matter
from bot.store import gaps, installations, jobs, meta, posts, repositories, webhook_events
from bot.store.rows import Account, Repo

APP_URL = "app_url"
"""The key under which the App's page on GitHub is stored."""
_APP_IDS = "app_ids"
_DISCOVER_EVERY = timedelta(minutes=15)
_UNTIL_INSTALLED = timedelta(seconds=30)
_log = logging.getLogger(__name__)
_SURVEY_EVERY = timedelta(hours=1)
_DEFAULTS_EVERY = timedelta(hours=8)
_RECOVER_EVERY = timedelta(minutes=15)
_MARK = "deliveries_read_until"
# A delivery can be logged minutes after its time.
_OVERLAP = timedelta(minutes=15)


async def discover(runtime: Runtime, _: str) -> datetime:
    """Finds what webhooks would have told us, had they arrived."""
    app = await runtime.app.describe()
    await runtime.db.write(meta.put, _APP_IDS, f"{app['id']} {app.get('client_id', '')}")
    await runtime.db.write(meta.put, APP_URL, app["html_url"])
    listed = [_account(each) async for each in runtime.app.api.getiter("/app/installations?per_page=100")]
    await runtime.db.write(_check_differing, {each.id: each for each in listed}, runtime.now())
    return runtime.now() + (_DISCOVER_EVERY if listed else _UNTIL_INSTALLED)


async def account(runtime: Runtime, target: str) -> None:
    with ignoring(404):
        found = await runtime.app.api.getitem("/app/installations/{installation_id}", {"installation_id": target})
        if not found:  # removal cannot be undone, so only a 404 counts
            raise Unavailable("GitHub's answer about the installation was empty")
        await runtime.db.write(_save, _account(found), runtime.now())
        return
    await runtime.db.write(installations.remove, int(target))


def require_same_app(connection: Connection, app_id: str) -> None:
    """To another App, every installation here would look removed, and its data would be deleted."""
    ids = (meta.get(connection, _APP_IDS) or app_id).split()
    if app_id not in ids and installations.every(connection):
        raise InputError(f"APP_ID is {app_id}, but this database belongs to App {ids[0]}; give each App its own")


def _check_differing(connection: Connection, listed: dict[int, Account], now: datetime) -> None:
    stored = {each.id: each.account for each in installations.every(connection)}
    for id_ in listed.keys() | stored.keys():
        if listed.get(id_) != stored.get(id_):
            jobs.enqueue(connection, "account", [id_], id_, now)


def _save(connection: Connection, found: Account, now: datetime) -> None:
    before = installations.get(connection, found.id)
    installations.save(connection, found, now)
    if before and before.suspended and not found.suspended:
        jobs.resume(connection, found.id, now)
    for kind in ("survey", "listen"):
        jobs.enqueue(connection, kind, [found.id], found.id, now)
    # An owner may just have granted the permission that a post was skipped for.
    outdated_posts.retry_skipped(connection, found.id, now)


def _account(installation: Json) -> Account:
    owner = installation["account"]
    has_all, is_suspended = installation["repository_selection"] == "all", bool(installation.get("suspended_at"))
    return Account(installation["id"], owner["id"], owner.get("login") or owner["slug"], has_all, is_suspended)


async def recover(runtime: Runtime, _: str) -> datetime:
    """Reads what was missed rather than asking for a redelivery, which needs an address that works."""
    started = runtime.now()
    missed = {}
    with ignoring(404):  # the App has no webhook
        missed = await _missed_deliveries(runtime)
    for guid, attempt in reversed(missed.items()):
        if not await runtime.db.read(webhook_events.is_known, guid) and (hint := await _hint(runtime.app.api, attempt)):
            await runtime.db.write(webhook_events.add, {guid: hint}, runtime.now())
    await runtime.db.write(meta.put, _MARK, started.isoformat())
    return started + _RECOVER_EVERY


async def _missed_deliveries(runtime: Runtime) -> dict[str, Json]:
    """Newest first, an attempt for each event that no attempt delivered."""
    mark = await runtime.db.read(meta.get, _MARK)
    stop = datetime.fromisoformat(mark) - _OVERLAP if mark else runtime.now() - timedelta(days=3)
    failed = {}
    delivered = set()
    async for attempt in runtime.app.api.getiter("/app/hook/deliveries?per_page=100"):
        if moment(attempt["delivered_at"]) < stop:
            break
        if 200 <= attempt["status_code"] < 300:
            delivered.add(attempt["guid"])
        elif may_matter(attempt["event"], attempt["action"]):
            failed[attempt["guid"]] = attempt
    return {guid: attempt for guid, attempt in failed.items() if guid not in delivered}


async def _hint(api: Client, attempt: Json) -> Hint | None:
    if hint := hint_without_payload(attempt["event"], attempt["installation_id"], attempt["repository_id"]):
        return hint
    try:
        delivery = await api.getitem("/app/hook/deliveries/{id}", {"id": str(attempt["id"])})
        return hint_of(delivery["event"], msgspec.convert(delivery["request"]["payload"], Payload))
    except (Refused, ValueError):
        _log.warning("missed delivery %s is gone or malformed", attempt["guid"])
        return None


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
        await refresh_defaults(session, (home or listed[0]).owner if listed else installation.login)
    since = history_start(started, runtime.settings.history_months)
    await runtime.db.write(_record, installation.id, {facts.id: facts for facts in listed}, since, started)
    return started + _SURVEY_EVERY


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
    for post in posts.where(connection, repository_id=repo_id):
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

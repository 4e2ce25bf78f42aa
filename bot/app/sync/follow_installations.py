"""Following installations, and taking in the webhooks that GitHub could not deliver."""

import logging
from datetime import datetime, timedelta

import msgspec
from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.runtime import Runtime
from bot.domain.github_records import Hint
from bot.errors import InputError
from bot.github.client import Client, Json
from bot.github.errors import Refused, ignoring
from bot.github.repository_facts import moment
from bot.github.webhook_payloads import Payload, hint_of, hint_without_payload, may_matter
from bot.store import installations, jobs, meta, webhook_events
from bot.store.rows import Account

APP_URL = "app_url"
"""The key under which the App's page on GitHub is stored."""
_APP_IDS = "app_ids"
_DISCOVER_EVERY = timedelta(minutes=15)
_UNTIL_INSTALLED = timedelta(seconds=30)
_log = logging.getLogger(__name__)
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
    if found := await runtime.app.api.find("/app/installations/{installation_id}", {"installation_id": target}):
        await runtime.db.write(_save, _account(found), runtime.now())
    else:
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

"""Taking in the webhooks that GitHub could not deliver. It never tries again by itself."""

import logging
from datetime import datetime, timedelta

from bot.github.errors import Refused
from bot.github.events import Payload, hint_of, may_matter
from bot.github.repositories import moment
from bot.jobs.runtime import Runtime
from bot.store import events, meta

_log = logging.getLogger(__name__)
_EVERY = timedelta(minutes=15)
_MARK = "deliveries_read_until"
# A delivery can be logged minutes after its time.
_OVERLAP = timedelta(minutes=15)


async def recover(runtime: Runtime, _: str) -> datetime:
    """Fetches each missed payload rather than asking for a redelivery, which needs an address that works."""
    try:
        missed, newest = await _missed_deliveries(runtime)
    except Refused as error:
        if error.status != 404:  # the App has no webhook
            raise
        return runtime.now() + _EVERY
    for guid, attempt in reversed(missed.items()):
        if await runtime.db.read(events.is_known, guid):
            continue
        delivery = await runtime.app.api.getitem("/app/hook/deliveries/{delivery_id}", {"delivery_id": str(attempt)})
        try:
            hint = hint_of(delivery["event"], Payload.model_validate(delivery["request"]["payload"]))
        except ValueError:
            _log.warning("missed delivery %s is malformed", guid)
            continue
        if hint:
            await runtime.db.write(events.add, {guid: hint}, runtime.now())
    if newest:
        await runtime.db.write(meta.put, _MARK, newest.isoformat())
    return runtime.now() + _EVERY


async def _missed_deliveries(runtime: Runtime) -> tuple[dict[str, int], datetime | None]:
    """Newest first, an attempt's id for each event that no attempt delivered; and the newest attempt's time."""
    mark = await runtime.db.read(meta.get, _MARK)
    stop = datetime.fromisoformat(mark) - _OVERLAP if mark else runtime.now() - timedelta(days=3)
    failed, delivered, newest = {}, set(), None
    async for attempt in runtime.app.api.getiter("/app/hook/deliveries?per_page=100"):
        if (at := moment(attempt["delivered_at"])) < stop:
            break
        newest = newest or at
        if 200 <= attempt["status_code"] < 300:
            delivered.add(attempt["guid"])
        elif may_matter(attempt["event"], attempt["action"]):
            failed[attempt["guid"]] = attempt["id"]
    return {guid: id_ for guid, id_ in failed.items() if guid not in delivered}, newest

"""The job that sends one channel its messages, one at a time and each at most once."""

import logging
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot import metrics
from bot.app import outdated_posts
from bot.app.publish.destination import locate
from bot.app.runtime import Outdated, Runtime
from bot.app.send.compose_message import AwaitsEditor, channel_for, compose_message
from bot.app.send.due_deliveries import Withheld
from bot.channels.senders import NotNow, Rejected, SendFailure, sender_for
from bot.store import backup, deliveries
from bot.store.deliveries import Delivery, State

_log = logging.getLogger(__name__)
_MOST_DOUBLINGS = 8
_LOOK_FOR_THE_EDITOR = timedelta(minutes=5)


async def send(runtime: Runtime, target: str) -> datetime | None:
    installation, _, channel = target.partition(":")
    # No two of these jobs run for one channel, so whoever left a row like that has stopped.
    await runtime.db.write(deliveries.mark_interrupted, int(installation), channel)
    if not (delivery := await runtime.db.read(deliveries.next_due, int(installation), channel)):
        return None
    if delivery.not_before > runtime.now():
        return delivery.not_before
    try:
        await _attempt(runtime, delivery)
    except AwaitsEditor:
        return runtime.now() + _LOOK_FOR_THE_EDITOR
    except Withheld as withheld:
        await runtime.db.write(deliveries.move, delivery, "skipped", reason=withheld.reason)
        return runtime.now()
    # Slack takes one message a second.
    return runtime.now() + timedelta(seconds=runtime.settings.write_interval)


async def _attempt(runtime: Runtime, delivery: Delivery) -> None:
    if not (target := await runtime.db.read(locate, delivery.post)):
        raise Withheld("post_unavailable")
    channel = channel_for(runtime.settings, target, delivery.channel)
    document = await compose_message(runtime, runtime.session(target.installed.id), target, channel)
    if not await runtime.db.write(_claim, delivery):
        raise Outdated
    try:
        refused = await sender_for(channel, runtime.settings, delivery.failures).send(document)
    except SendFailure as failure:
        _log.warning("sending %s to %s failed: %s", delivery.post, delivery.channel, failure)
        metrics.MESSAGES.labels("failed").inc()
        await runtime.db.write(_record_failure, delivery, failure, runtime.settings.retry_delay, runtime.now())
    else:
        _log.info("sent %s to %s", delivery.post, delivery.channel)
        metrics.MESSAGES.labels("sent").inc()
        await runtime.db.write(_record_answer, delivery, "sent", refused, runtime.now())


def _claim(connection: Connection, delivery: Delivery) -> bool:
    backup.renew_stamp(connection)
    return deliveries.move(connection, delivery, "sending")


def _record_failure(
    connection: Connection, delivery: Delivery, failure: SendFailure, delay: float, now: datetime
) -> None:
    if isinstance(failure, Rejected):
        _record_answer(connection, delivery, "refused", str(failure), now)
        return
    deliveries.change(connection, delivery, state="unclear", reason=None, error=str(failure), answered_at=None)
    if isinstance(failure, NotNow):
        pause = timedelta(seconds=max(failure.retry_after, delay * 2 ** min(delivery.failures, _MOST_DOUBLINGS)))
        deliveries.change(connection, delivery, state="due", failures=delivery.failures + 1, not_before=now + pause)


def _record_answer(connection: Connection, delivery: Delivery, state: State, error: str | None, now: datetime) -> None:
    before = deliveries.latest_answer(connection, delivery.installation_id, delivery.channel)
    deliveries.change(connection, delivery, state=state, reason=None, error=error, answered_at=now)
    if error != (before and before.error):
        outdated_posts.replan(connection, delivery.installation_id, now)  # which opens or closes the notice

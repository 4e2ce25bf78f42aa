"""The job that sends one channel its messages, one at a time and each at most once."""

import logging
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from bot import metrics
from bot.app import outdated_posts
from bot.app.deliver.post_once import is_edited
from bot.app.digests.edit_job import MESSAGES_WAIT, ask_editor
from bot.app.digests.post import made_for, title_of_post
from bot.app.due_messages import Withheld, channels_for
from bot.app.runtime import Outdated, Runtime, Session
from bot.app.target import Obstacle, Target, clear, locate
from bot.channels.boards import Gone
from bot.channels.senders import NotNow, Rejected, SendFailure, sender_for
from bot.config.addresses import Channel
from bot.config.settings import Settings
from bot.github.errors import Unavailable
from bot.render.document import Document, digest_document
from bot.store import backup, deliveries, posts
from bot.store.rows import Contents, Delivery, MessageState, Repo, StoredEdition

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
        if not (located := await runtime.db.read(locate, delivery.post)):
            raise Withheld("post_unavailable")
        address = channel_for(runtime.settings, located, channel)
        document = await _compose(runtime.session(located.installed.id), located, address)
    except Withheld as withheld:
        await runtime.db.write(deliveries.move, delivery, "skipped", reason=withheld.reason)
        return runtime.now()
    if not document:
        return runtime.now() + _LOOK_FOR_THE_EDITOR
    await _attempt(runtime, delivery, address, document)
    # Slack takes one message a second.
    return runtime.now() + timedelta(seconds=runtime.settings.write_interval)


async def _attempt(runtime: Runtime, delivery: Delivery, channel: Channel, document: Document) -> None:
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


def _record_answer(
    connection: Connection, delivery: Delivery, state: MessageState, error: str | None, now: datetime
) -> None:
    before = deliveries.latest_answer(connection, delivery.installation_id, delivery.channel)
    deliveries.change(connection, delivery, state=state, reason=None, error=error, answered_at=now)
    if error != (before and before.error):
        outdated_posts.replan(connection, delivery.installation_id, now)  # which opens or closes the notice


class _Message(NamedTuple):
    sources: list[Repo]
    before: Contents
    title: str
    """Of the post."""
    document: Document
    """Still without the post's address."""
    awaited: StoredEdition | None
    size: int


def channel_for(settings: Settings, target: Target, name: str) -> Channel:
    """Raises Withheld."""
    if not target.installed.config(target.repo):
        raise Withheld("post_unavailable")
    if name not in channels_for(target.installed, target.repo, target.post.team):
        raise Withheld("not_wanted")
    if not (channel := settings.channel(name, target.installed.login)):
        raise Withheld("no_channel")
    if target.repo and target.repo.visibility != "public" and not channel.private:
        raise Withheld("private")
    return channel


def withheld_for(obstacle: Obstacle, target: Target, channel: Channel) -> Withheld:
    is_private = obstacle.reason in ("nothing_visible", "quiet") and not (channel.private or target.repo)
    return Withheld("nothing_public" if is_private else "post_unavailable")


async def _compose(session: Session, target: Target, channel: Channel) -> Document | None:
    """GitHub is asked last whether all of it may still be seen, so send it at once. Raises Withheld.

    A message cannot be corrected later, so for a while this gives None if the editor's text is still to come.
    """
    if not (target.post.state == "posted" and target.post.thread and target.place):
        raise Withheld("post_unavailable")
    message = await session.build(_message, session.settings, target, channel)
    if (awaited := message.awaited) and target.post.reason != "edited":
        since = awaited.failure and awaited.failing_since
        if not since or (session.is_app and session.now() < since + MESSAGES_WAIT):
            await session.db.write(ask_editor, target, awaited, message.size, session.now())
            return None
    await clear(session, replace(target, public_only=not channel.private).audience, message.sources)
    try:
        current = await target.fetch(session)
    except Gone as gone:
        if gone.is_certain or target.post.missing_since:
            raise Withheld("post_unavailable") from None
        raise Unavailable("GitHub does not find the post") from gone
    url = current.url if channel.private or target.place.visibility == "public" else None
    if not is_edited(current, message.before, message.title):
        return replace(message.document, url=url)
    # The record may hold just what its editor took out, so the message only points to the post.
    if not url:
        raise Withheld("edited")
    return Document(current.title, url)


def _message(connection: Connection, settings: Settings, target: Target, channel: Channel) -> _Message:
    """No channel sees more than the post's own readers do. Raises Withheld."""
    try:
        made = made_for(connection, settings, replace(target, public_only=not channel.private))
        if made.digest.is_quiet:
            raise Obstacle("quiet")
    except Obstacle as obstacle:
        raise withheld_for(obstacle, target, channel) from None
    return _Message(
        list(made.inputs.sources.values()),
        replace(posts.contents(connection, target.post.key), changes={}),
        title_of_post(target, made.digest),
        digest_document(made.digest, made.narrative),
        made.awaited,
        made.digest.totals.changes,
    )

"""The jobs that bring a post in line with the record: all of it, or only what its readers may no longer see."""

import logging
from datetime import datetime

from sqlalchemy import Connection

from bot.app.deliver import notices, post_once
from bot.app.deliver.post_once import AfterBody, Delivery
from bot.app.deliver.withdrawal import LOOK_AGAIN, is_leaking, leaking_replies, withdraw_post, withdraw_replies
from bot.app.deliver.write_post import Written, write
from bot.app.outdated_posts import replan
from bot.app.runtime import Runtime, Session
from bot.app.target import Obstacle, Target, explain, locate
from bot.channels.boards import Gone
from bot.store import jobs, posts, repositories
from bot.store.rows import Post

_log = logging.getLogger(__name__)


async def publish(runtime: Runtime, key: str) -> datetime | None:
    if notices.is_notice(key):
        return await notices.publish(runtime, key)
    await refresh(runtime, key)
    post = await runtime.db.read(posts.get, key)
    if post and post.reason in ("reading", "editing"):
        return runtime.now() + LOOK_AGAIN
    return post_once.next_look(post, runtime.now())


async def retract(runtime: Runtime, key: str) -> datetime | None:
    if not (target := await _settled(runtime, key, urgent=True)):
        return None
    leaking = await runtime.db.read(is_leaking, target)
    replies = await runtime.db.read(leaking_replies, target)
    if not leaking and not replies:
        return None
    if target.is_frozen:
        _log.error("%s: %s", target.post.url, explain("frozen"))
        return runtime.now() + LOOK_AGAIN
    session = runtime.session(target.installed.id, urgent=True)
    try:
        if leaking and notices.is_notice(key):
            await withdraw_post(session, target)
        elif leaking:
            await refresh(runtime, key, urgent=True)
        await withdraw_replies(session, target, replies)
    except Gone as gone:
        await runtime.db.write(post_once.record_missing, key, gone, runtime.now())
    return post_once.next_look(await runtime.db.read(posts.get, key), runtime.now())


async def refresh(
    runtime: Runtime, key: str, *, urgent: bool = False, afresh: bool = False, after_body: AfterBody = None
) -> Written | None:
    """With `afresh`, a model writes anew and edits by hand are overwritten. The row's reason says what stopped it."""
    target = await _settled(runtime, key, urgent=urgent)
    if not target or target.post.state == "gone":
        return None
    try:
        return await _write_or_withdraw(
            runtime, runtime.session(target.installed.id, urgent=urgent), target, afresh, after_body
        )
    except Gone as gone:
        await runtime.db.write(post_once.record_missing, key, gone, runtime.now())
        return None


async def _write_or_withdraw(
    runtime: Runtime, session: Session, target: Target, afresh: bool, after_body: AfterBody
) -> Written | None:
    leaking = await runtime.db.read(is_leaking, target)
    try:
        return await write(runtime, session, target, leaking=leaking, afresh=afresh, after_body=after_body)
    except Obstacle as obstacle:
        if is_stuck := leaking and target.is_frozen:
            await runtime.db.write(jobs.enqueue, "retract", [target.post.key], target.installed.id, runtime.now())
        elif leaking:
            await withdraw_post(session, target)
        await runtime.db.write(_record_obstacle, target, Obstacle("frozen") if is_stuck else obstacle, runtime.now())
        return None


async def _settled(runtime: Runtime, key: str, *, urgent: bool) -> Target | None:
    target = await runtime.db.read(locate, key)
    if target and target.post.is_in_doubt and target.place and target.post.medium:
        session = runtime.session(target.installed.id, urgent=urgent)
        await Delivery(runtime, session, target.post, target.place, target.post.medium).settle_doubt()
        return await runtime.db.read(locate, key)
    return target


def _record_obstacle(connection: Connection, target: Target, obstacle: Obstacle, now: datetime) -> None:
    post = posts.get(connection, target.post.key)
    # After a transfer, the key may be the new owner's by now.
    if not post or post.state == "gone" or post.installation_id != target.installed.id:
        return
    if obstacle.reason == "not_installed" and not post.place_id:
        _give_up_key(connection, post, now)
        return
    state = "posted" if post.node_id else "due" if obstacle.reason in ("reading", "editing") else "skipped"
    if post.missing_since:
        posts.change(connection, post.key, missing_since=None)  # it is not looked for while it cannot be written
    if (state, obstacle.reason, obstacle.detail) != (post.state, post.reason, post.detail):
        _log.info("not writing %s: %s", post.key, obstacle)
        posts.change(connection, post.key, state=state, reason=obstacle.reason, detail=obstacle.detail)
        if post.state == "skipped":
            notices.reconsider(connection, target, now)
    if obstacle.reason == "unpostable" and not post.node_id:
        notices.set_posting(connection, target, str(obstacle), now)


def _give_up_key(connection: Connection, post: Post, now: datetime) -> None:
    """On PostgreSQL, a plan may add a row just after its repository was transferred. The new owner needs the key."""
    posts.remove(connection, post.key)
    if transferred := repositories.get(connection, post.repository_id or 0):
        replan(connection, transferred.installation_id, now)

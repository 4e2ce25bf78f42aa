"""What an operator can set going: trying again all that waits, and comparing the newest posts with GitHub."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.due_messages import newest_posts, retry_deliveries
from bot.app.runtime import Runtime
from bot.app.target import locate
from bot.store import gaps, installations, jobs, posts

_LATEST_POSTS = 100
_RESERVE = 0.5
_LISTING_LASTS = timedelta(minutes=1)


class Retried(NamedTuple):
    failed_jobs: int
    skipped_digests: int
    messages: int


def retry_waiting(connection: Connection, now: datetime, *, unclear_too: bool) -> Retried:
    failed = jobs.retry_failed(connection, now)
    skipped = messages = 0
    for installation in (each.id for each in installations.every(connection)):
        incomplete = gaps.repositories_with(connection, installation)
        gaps.make_due(connection, incomplete, now)
        jobs.enqueue(connection, "sync", incomplete, installation, now)
        refused = [post.key for post in posts.of_installation(connection, installation) if post.reason == "refused"]
        jobs.enqueue(connection, "publish", refused, installation, now)
        failed += len(incomplete)
        skipped += outdated_posts.retry_skipped(connection, installation, now)
        messages += retry_deliveries(connection, installation, now, unclear_too=unclear_too)
    return Retried(failed, skipped, messages)


def look_for_installations(connection: Connection, now: datetime) -> None:
    jobs.enqueue(connection, "discover", ["app"], jobs.APP, now)


def look_for_news(connection: Connection, now: datetime) -> None:
    """A new repository or digest.yml would otherwise wait for a webhook, or for the hourly listing."""
    for each in installations.every(connection):
        if each.surveyed_at and now - each.surveyed_at > _LISTING_LASTS and not each.suspended:
            jobs.enqueue(connection, "survey", [each.id], each.id, now)


def check_everything(connection: Connection, now: datetime) -> Retried:
    retried = retry_waiting(connection, now, unclear_too=False)
    look_for_installations(connection, now)
    for each in installations.every(connection):
        jobs.enqueue(connection, "survey", [each.id], each.id, now)
        rows = posts.of_installation(connection, each.id)
        latest = sorted((post for post in rows if post.state == "posted"), key=lambda post: post.planned_at)
        keys = [post.key for post in (*newest_posts(rows), *latest[-_LATEST_POSTS:])]
        jobs.enqueue(connection, "verify", keys, each.id, now)
    return retried


async def verify(runtime: Runtime, key: str) -> None:
    """Whether a post is still there. No webhook that we get tells of its deletion."""
    target = await runtime.db.read(locate, key)
    if not (target and target.place and target.post.state == "posted" and target.post.thread) or target.is_frozen:
        return
    session = runtime.session(target.installed.id)
    session.client.leave_reserve(_RESERVE)
    if await target.is_missing(session):
        # The publish job decides: a renamed repository would look the same from here.
        await runtime.db.write(posts.record_missing, key, False, runtime.now())
        await runtime.db.write(jobs.enqueue, "publish", [key], target.installed.id, runtime.now())

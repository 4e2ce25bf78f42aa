"""The job that looks for comments on our recent posts, so that they are heard without a webhook."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.app.runtime import Runtime, Session
from bot.app.target import locate
from bot.channels.boards import replies_by_key
from bot.domain.github_records import Comment
from bot.github.client import FULL_PAGE
from bot.github.errors import Refused
from bot.store import comment_requests, installations, jobs, meta, posts
from bot.store.webhook_events import KEPT_FOR

_EVERY = timedelta(minutes=1)
_RECENT = timedelta(days=62)
_CLOCK_SKEW = timedelta(minutes=10)
_HEARD_SINCE = "listening_since"


async def listen(runtime: Runtime, target: str) -> datetime | None:
    """One request tells which of a hundred posts have new comments."""
    started, session = runtime.now(), runtime.session(int(target))
    if not (installation := await runtime.db.read(installations.get, int(target))):
        return None
    # What was written before an upgrade or a reinstall gets no reply, and nor does what we may have forgotten.
    first = await runtime.db.write(meta.put_first, _HEARD_SINCE, started.isoformat())
    since = max(datetime.fromisoformat(first), installation.added_at, started - KEPT_FOR / 2) - _CLOCK_SKEW
    keys = await runtime.db.read(posts.recent_threads, installation.id, started - _RECENT)
    threads = list(keys)
    for start in range(0, len(threads), FULL_PAGE):
        page = await session.client.query("Activity", ids=threads[start : start + FULL_PAGE])
        for node in filter(None, page["nodes"]):
            if node["comments"]["totalCount"] and runtime.activity.get(node["id"]) != node:
                with suppress(Refused):  # it was deleted just now
                    await _read_comments(session, keys[node["id"]], since)
                    runtime.activity[node["id"]] = node
    return started + _EVERY


async def _read_comments(session: Session, key: str, since: datetime) -> None:
    target = await session.db.read(locate, key)
    if not (target and target.place and (thread := target.post.thread)):
        return
    board = target.board(session)
    known = await session.db.read(comment_requests.keys_on_thread, thread.node_id)
    new = [each async for each in board.comments(thread, since) if comment_requests.key_of(each) not in known]
    answered = await replies_by_key(board, thread) if new else {}
    if unanswered := [each for each in new if comment_requests.key_of(each) not in answered]:
        await session.db.write(_take_in, target.installed.id, key, unanswered, session.now())
        session.wake()


def _take_in(connection: Connection, installation: int, key: str, comments: Sequence[Comment], now: datetime) -> None:
    for comment in comments:
        comment_requests.add(connection, installation, comment)
    jobs.enqueue(connection, "acknowledge", [key], installation, now)

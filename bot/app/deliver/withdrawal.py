"""Taking back texts that their readers may no longer see."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection

from bot import metrics
from bot.app.runtime import Session
from bot.app.target import Target, clear
from bot.channels import markers
from bot.channels.boards import Board, replies_by_key, write_continuations
from bot.domain.github_records import Thread
from bot.github.errors import Refused
from bot.store import comment_requests, people, posts
from bot.store.rows import Reply

WITHDRAWN = "This text was withdrawn, because it drew on work that can no longer be shown here."
WITHDRAWN_TITLE = "Withdrawn"
LOOK_AGAIN = timedelta(minutes=30)


def is_leaking(connection: Connection, target: Target) -> bool:
    """Whether the post shows work that its readers may not see, or that of a subject who has been erased."""
    post = target.post
    if post.state != "posted" or not post.sources:
        return False
    is_erased = post.person is not None and not people.by_keys(connection, target.installed.id, [post.person])
    return is_erased or not target.audience.may_see_all(connection, post.sources)


def leaking_replies(connection: Connection, target: Target) -> list[Reply]:
    """One that is not sent yet is checked when it is."""
    replies = comment_requests.replies_to(connection, target.post.key) if target.post.state == "posted" else []
    return [each for each in replies if each.attempted and not target.audience.may_see_all(connection, each.sources)]


async def withdraw_post(session: Session, target: Target) -> None:
    """For a post that cannot be written anew. Its title goes too, as it may name a private repository. Raises Gone."""
    await withdraw_thread(target.board(session), await _fetch_in_confirmed_place(session, target), target.post.key)
    await session.db.write(posts.change, target.post.key, sources=[], fingerprint=None, contents=None)


async def withdraw_thread(board: Board, thread: Thread, key: str) -> None:
    await write_continuations(board, thread, key, [], overwrite=True)
    await board.update(thread, WITHDRAWN_TITLE, markers.mark(WITHDRAWN, key))
    metrics.POSTS.labels("withdrawn").inc()


async def withdraw_replies(session: Session, target: Target, replies: Sequence[Reply]) -> None:
    """Raises Gone."""
    if not replies or not target.post.thread:
        return
    board, thread = target.board(session), await _fetch_in_confirmed_place(session, target)
    for reply in replies:
        if remote_id := reply.remote_id or (await replies_by_key(board, thread)).get(reply.key):
            await withdraw_reply(board, thread, remote_id, reply.key)
        await session.db.write(comment_requests.change_reply, reply.key, sources=[], text=reply.text and WITHDRAWN)


async def _fetch_in_confirmed_place(session: Session, target: Target) -> Thread:
    """In a repository that was renamed or has turned issues off, every issue would look deleted."""
    await clear(session, target.audience, [])
    current = await target.fetch(session)
    await session.db.write(posts.change, target.post.key, missing_since=None)
    return current


async def withdraw_reply(board: Board, thread: Thread, remote_id: str, key: str) -> None:
    try:
        await board.edit_reply(remote_id, markers.mark(WITHDRAWN, key))
    except Refused as error:
        # It counts as deleted only if the listing agrees.
        if error.status not in (404, 410) or remote_id in [id_ async for id_, _ in board.own_replies(thread)]:
            raise
    else:
        metrics.POSTS.labels("withdrawn").inc()

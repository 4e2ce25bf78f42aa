"""Taking back texts that their readers may no longer see."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from bot import metrics
from bot.github import markers
from bot.github.boards import Board, Gone
from bot.github.client import Client
from bot.github.errors import Refused
from bot.jobs.posting.target import Target
from bot.jobs.runtime import Runtime
from bot.records import Thread
from bot.store import posts, requests
from bot.store.requests import Reply

_log = logging.getLogger(__name__)
WITHDRAWN = "This text was withdrawn, because it drew on work that can no longer be shown here."


async def is_leaking(runtime: Runtime, target: Target) -> bool:
    return target.post.state == "posted" and not await runtime.db.read(target.audience.may_see_all, target.post.sources)


async def withdraw_post(runtime: Runtime, client: Client, target: Target) -> None:
    """For when the post cannot be written anew. Its title goes too, as it may name a private repository."""
    post, board = target.post, await board_of(runtime, client, target)
    assert post.thread
    with _unless_refused(post.key):
        try:
            await board.fetch(post.thread)
        except Gone:
            await runtime.db.write(posts.mark_gone, post.key)
            return
        await board.update(post.thread, "Withdrawn digest", markers.mark(WITHDRAWN, post.key))
        metrics.POSTS.labels("withdrawn").inc()
        await runtime.db.write(posts.change, post.key, sources=[], fingerprint=None, contents=None)


async def withdraw_replies(runtime: Runtime, client: Client, target: Target) -> None:
    if not (thread := target.post.thread) or target.post.state == "gone":
        return
    for reply in await runtime.db.read(requests.replies_to, target.post.key):
        if not reply.attempted or await runtime.db.read(target.audience.may_see_all, reply.sources):
            continue
        board = await board_of(runtime, client, target)
        with _unless_refused(target.post.key):
            if remote_id := reply.remote_id or await find_reply(board, thread, reply):
                await board.edit_reply(remote_id, markers.mark(WITHDRAWN, reply.key))
                metrics.POSTS.labels("withdrawn").inc()
            await runtime.db.write(requests.change_reply, reply.key, sources=[], text=reply.text and WITHDRAWN)


async def find_reply(board: Board, thread: Thread, reply: Reply) -> str | None:
    found = [id_ async for id_, body in board.own_replies(thread, reply.to) if markers.key_of(body) == reply.key]
    return found[0] if found else None


async def board_of(runtime: Runtime, client: Client, target: Target) -> Board:
    assert target.place and target.post.medium
    return await runtime.board(client, target.place, target.post.medium)


@contextmanager
def _unless_refused(key: str) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        if error.status not in (404, 410):
            _log.error("%s shows private work, and could not be rewritten: %s", key, error)
            raise

"""Comments that hold commands, and our replies to them."""

import hashlib
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import Connection, delete, select, update

from bot.domain.github_records import Comment
from bot.store.database import Rows, insert_new, values_of
from bot.store.rows import Reply, Request, Role
from bot.store.tables import posts, replies, requests

State = Literal["new", "consulting", "accepted", "answered", "ignored"]
_ROWS = Rows(Request, requests)
change = _ROWS.change


def key_of(comment: Comment) -> str:
    """An edited comment is a new request. Our reply has this in its marker."""
    return f"{comment.node_id}:{hashlib.sha256(comment.body.encode()).hexdigest()[:12]}"


def add(connection: Connection, installation: int, comment: Comment) -> None:
    row = {"key": key_of(comment), "installation_id": installation, "comment": comment, "state": "new", "silent": False}
    searched_by = {"thread": comment.thread, "user_id": comment.user_id, "written_at": comment.written_at}
    insert_new(connection, requests, [row | searched_by])


def on_thread(connection: Connection, thread: str, *states: State) -> list[Request]:
    """In the order written."""
    found = _ROWS.where(connection, thread=thread, state=list(states))
    return sorted(found, key=lambda request: (request.comment.written_at, request.comment.id))


def keys_on_thread(connection: Connection, thread: str) -> set[str]:
    return values_of(connection, requests.c.key, thread=thread)


def answered_aloud(connection: Connection, installation: int, role: Role, since: datetime) -> list[Comment]:
    query = select(requests.c.comment).filter_by(installation_id=installation, role=role, silent=False)
    return list(connection.scalars(query.where(requests.c.written_at >= since)))


def add_reply(connection: Connection, request: str, post: str, text: str, sources: list[int]) -> None:
    row = {"key": request, "post": post, "text": text, "sources": sources, "attempted": False}
    insert_new(connection, replies, [row])


def replies_to(connection: Connection, post: str) -> list[Reply]:
    columns = replies.c.key, *requests.c["comment", "role"], *replies.c["text", "sources", "attempted", "remote_id"]
    rows = connection.execute(select(*columns).join_from(replies, requests).where(replies.c.post == post))
    return sorted((Reply(*row) for row in rows), key=lambda reply: (reply.to.written_at, reply.to.id))


def claim_reply(connection: Connection, key: str) -> bool:
    """Note that sending it begins. Fails if another worker has begun."""
    unsent = (replies.c.key == key) & ~replies.c.attempted
    return bool(connection.execute(update(replies).where(unsent).values(attempted=True)).rowcount)


def change_reply(connection: Connection, key: str, /, **values: Any) -> None:
    connection.execute(update(replies).where(replies.c.key == key).values(values))


def posts_with_replies_from(connection: Connection, installation: int, repo_id: int) -> set[str]:
    query = select(replies.c.post, replies.c.sources).join(posts).where(posts.c.installation_id == installation)
    return {row.post for row in connection.execute(query) if repo_id in row.sources}


def prune(connection: Connection, now: datetime, after: timedelta) -> None:
    """A request with a reply stays: the reply may have to be withdrawn."""
    our_threads = select(posts.c.node_id).where(posts.c.node_id.is_not(None))
    unanswerable = (requests.c.state == "new") & requests.c.thread.not_in(our_threads)
    done = requests.c.state.in_(["answered", "ignored"]) & requests.c.key.not_in(select(replies.c.key))
    connection.execute(delete(requests).where(requests.c.written_at < now - after, unanswerable | done))

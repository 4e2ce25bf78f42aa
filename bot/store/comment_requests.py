"""Comments that hold commands, and our replies to them."""

import hashlib
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import Connection, Row, delete, select, update

from bot.domain.github_records import Comment
from bot.store.database import insert_new
from bot.store.posts import Contents
from bot.store.tables import posts, replies, requests

Role = Literal["writer", "subject", "reader"]
State = Literal["new", "consulting", "accepted", "answered", "ignored"]
_COMMENT = TypeAdapter(Comment)


@dataclass(frozen=True, slots=True)
class Request:
    key: str
    comment: Comment
    role: Role | None
    silent: bool = False
    contents_before: Contents = field(default_factory=Contents)
    """The post as the commenter saw it."""


@dataclass(frozen=True, slots=True)
class Reply:
    key: str
    to: Comment
    role: Role | None
    text: str | None
    """None once it is sent, or cannot be."""
    sources: list[int]
    attempted: bool
    remote_id: str | None


def key_of(comment: Comment) -> str:
    """An edited comment is a new request. Our reply has this in its marker."""
    return f"{comment.node_id}:{hashlib.sha256(comment.body.encode()).hexdigest()[:12]}"


def add(connection: Connection, installation: int, comment: Comment) -> None:
    row = {
        "key": key_of(comment),
        "installation_id": installation,
        "thread": comment.thread,
        "user_id": comment.user_id,
        "comment": _COMMENT.dump_python(comment, mode="json"),
        "written_at": comment.written_at,
        "state": "new",
        "silent": False,
    }
    insert_new(connection, requests, [row])


def on_thread(connection: Connection, thread: str, *states: State) -> list[Request]:
    """In the order written."""
    rows = connection.execute(select(requests).where(requests.c.thread == thread, requests.c.state.in_(states)))
    return sorted(map(_request, rows), key=lambda request: (request.comment.written_at, request.comment.id))


def keys_on_thread(connection: Connection, thread: str) -> set[str]:
    return set(connection.scalars(select(requests.c.key).where(requests.c.thread == thread)))


def answered_aloud(connection: Connection, installation: int, role: Role, since: datetime) -> list[Comment]:
    query = select(requests.c.comment).where(
        requests.c.installation_id == installation,
        requests.c.role == role,
        ~requests.c.silent,
        requests.c.written_at >= since,
    )
    return [_COMMENT.validate_python(comment) for comment in connection.scalars(query)]


def accept(connection: Connection, key: str, role: Role, silent: bool, before: Contents) -> None:
    change(connection, key, state="accepted", role=role, silent=silent, contents_before=asdict(before))


def set_comment(connection: Connection, key: str, comment: Comment, state: State) -> None:
    change(connection, key, comment=_COMMENT.dump_python(comment, mode="json"), state=state)


def change(connection: Connection, key: str, /, **values: Any) -> None:
    connection.execute(update(requests).where(requests.c.key == key).values(values))


def add_reply(connection: Connection, request: str, post: str, text: str, sources: list[int]) -> None:
    insert_new(
        connection, replies, [{"key": request, "post": post, "text": text, "sources": sources, "attempted": False}]
    )


def replies_to(connection: Connection, post: str) -> list[Reply]:
    query = select(replies, requests.c.comment, requests.c.role).join(requests).where(replies.c.post == post)
    found = [
        Reply(
            row.key,
            _COMMENT.validate_python(row.comment),
            row.role,
            row.text,
            row.sources,
            row.attempted,
            row.remote_id,
        )
        for row in connection.execute(query)
    ]
    return sorted(found, key=lambda reply: (reply.to.written_at, reply.to.id))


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
    unanswerable = (requests.c.state == "new") & requests.c.thread.not_in(
        select(posts.c.node_id).where(posts.c.node_id.is_not(None))
    )
    done = requests.c.state.in_(["answered", "ignored"]) & requests.c.key.not_in(select(replies.c.key))
    connection.execute(delete(requests).where(requests.c.written_at < now - after, unanswerable | done))


def _request(row: Row[Any]) -> Request:
    before = Contents(**row.contents_before or {})
    return Request(row.key, _COMMENT.validate_python(row.comment), row.role, row.silent, before)

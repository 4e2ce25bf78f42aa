"""One row for each post and channel that it goes to, whether or not the message has been sent."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, delete, select, update

from bot.store.database import insert_new
from bot.store.tables import channel_deliveries as table

State = Literal["due", "sending", "sent", "unclear", "refused", "skipped"]
Reason = Literal[
    "no_channel",
    "not_wanted",
    "private",
    "nothing_public",
    "edited",
    "post_unavailable",
    "adopted",
    "interrupted",
    "restored",
]


@dataclass(frozen=True, slots=True)
class Delivery:
    post: str
    channel: str
    installation_id: int
    state: State
    reason: Reason | None
    error: str | None
    """What the channel answered to the latest attempt. A sent one has it if some recipients were refused."""
    failures: int
    not_before: datetime
    answered_at: datetime | None
    """When the channel took or refused it."""


_COLUMNS = select(*(table.c[column.name] for column in fields(Delivery)))


def add(
    connection: Connection, installation: int, wanted: Iterable[tuple[str, str]], now: datetime, **values: Any
) -> None:
    """Each is a post's key and a channel. Those that have a row keep it."""
    common = {"installation_id": installation, "state": "due", "failures": 0, "not_before": now} | values
    insert_new(connection, table, [common | {"post": post, "channel": channel} for post, channel in wanted])


def replace(connection: Connection, installation: int, post: str, channels: Iterable[str], now: datetime) -> None:
    """The post is then due in just these channels."""
    connection.execute(delete(table).where(table.c.post == post))
    add(connection, installation, [(post, channel) for channel in channels], now)


def of_installation(connection: Connection, installation: int) -> list[Delivery]:
    query = _COLUMNS.where(table.c.installation_id == installation).order_by(table.c.post, table.c.channel)
    return [Delivery(*row) for row in connection.execute(query)]


def next_due(connection: Connection, installation: int, channel: str) -> Delivery | None:
    """One that has failed stays first, so that the whole channel waits out its pause."""
    query = _COLUMNS.where(_in(installation, channel), table.c.state == "due")
    row = connection.execute(query.order_by(table.c.failures.desc(), table.c.not_before, table.c.post)).first()
    return Delivery(*row) if row else None


def latest_answer(connection: Connection, installation: int, channel: str) -> Delivery | None:
    query = _COLUMNS.where(_in(installation, channel), table.c.answered_at.is_not(None))
    row = connection.execute(query.order_by(table.c.answered_at.desc())).first()
    return Delivery(*row) if row else None


def move(connection: Connection, delivery: Delivery, state: State, /, **values: Any) -> bool:
    """Fails if another worker has moved it on since `delivery` was read."""
    unchanged = _is(delivery) & (table.c.state == delivery.state) & (table.c.failures == delivery.failures)
    return bool(connection.execute(update(table).where(unchanged).values(state=state, **values)).rowcount)


def change(connection: Connection, delivery: Delivery, /, **values: Any) -> None:
    connection.execute(update(table).where(_is(delivery)).values(values))


def mark_interrupted(connection: Connection, installation: int, channel: str) -> None:
    begun = _in(installation, channel) & (table.c.state == "sending")
    connection.execute(update(table).where(begun).values(state="unclear", reason="interrupted"))


def _in(installation: int, channel: str) -> ColumnElement[bool]:
    return (table.c.installation_id == installation) & (table.c.channel == channel)


def _is(delivery: Delivery) -> ColumnElement[bool]:
    return (table.c.post == delivery.post) & (table.c.channel == delivery.channel)

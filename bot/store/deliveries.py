"""One row for each post and channel that it goes to, whether or not the message has been sent."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, func, select, update

from bot.store.database import Rows, insert_new, same_row
from bot.store.rows import Delivery, MessageState
from bot.store.tables import channel_deliveries as table

_ROWS = Rows(Delivery, table, "post", "channel")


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
    return _ROWS.where(connection, installation_id=installation)


def next_due(connection: Connection, installation: int, channel: str) -> Delivery | None:
    """One that has failed stays first, so that the whole channel waits out its pause."""
    due = _ROWS.where(connection, installation_id=installation, channel=channel, state="due")
    return min(due, key=lambda each: (-each.failures, each.not_before), default=None)


def latest_answer(connection: Connection, installation: int, channel: str) -> Delivery | None:
    latest = select(func.max(table.c.answered_at)).filter_by(installation_id=installation, channel=channel)
    is_latest = table.c.answered_at == latest.correlate(None).scalar_subquery()
    return _ROWS.first(connection, is_latest, installation_id=installation, channel=channel)


def move(connection: Connection, delivery: Delivery, state: MessageState, /, **values: Any) -> bool:
    """Fails if another worker has moved it on since `delivery` was read."""
    unchanged = same_row(table, delivery) & (table.c.state == delivery.state) & (table.c.failures == delivery.failures)
    return bool(connection.execute(update(table).where(unchanged).values(state=state, **values)).rowcount)


def change(connection: Connection, delivery: Delivery, /, **values: Any) -> None:
    connection.execute(update(table).where(same_row(table, delivery)).values(values))


def mark_interrupted(connection: Connection, installation: int, channel: str) -> None:
    begun = update(table).filter_by(installation_id=installation, channel=channel, state="sending")
    connection.execute(begun.values(state="unclear", reason="interrupted"))

"""Webhook deliveries. Once handled, only the id stays, to recognise a redelivery."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, func, select, true, update
from sqlalchemy.dialects import sqlite

from bot.domain.github_records import Hint
from bot.store.database import insert_new
from bot.store.tables import Holding, Moment, events

KEPT_FOR = timedelta(days=8)
_PENDING = select(events.c.delivery, events.c.hint).where(events.c.hint.is_not(None)).order_by(events.c.received_at)
_ARRIVED = func.json_each(bindparam("hints", type_=Holding(dict[str, Hint]))).table_valued("key", "value")
_ADD_ON_SQLITE = (
    sqlite.insert(events)
    .from_select(
        ["delivery", "hint", "received_at"],
        # Without a WHERE, SQLite takes the ON of ON CONFLICT for that of a join.
        select(_ARRIVED.c.key, _ARRIVED.c.value, bindparam("now", type_=Moment)).where(true()),
    )
    .on_conflict_do_nothing()
)


def add(connection: Connection, hints: Mapping[str, Hint], now: datetime) -> None:
    if connection.dialect.name == "sqlite":
        # In one step: between rows, SQLite would have to win the interpreter's lock back from the event loop.
        connection.execute(_ADD_ON_SQLITE, {"hints": hints, "now": now})
    else:
        rows = [{"delivery": delivery, "received_at": now, "hint": hints[delivery]} for delivery in sorted(hints)]
        insert_new(connection, events, rows)


def any_pending(connection: Connection) -> bool:
    return connection.execute(select(events.c.delivery).where(events.c.hint.is_not(None)).limit(1)).first() is not None


def pending(connection: Connection) -> dict[str, Hint]:
    return dict(connection.execute(_PENDING).all())


def take(connection: Connection, limit: int) -> dict[str, Hint]:
    """The oldest pending hints. They count as handled when this transaction commits."""
    hints = dict(connection.execute(_PENDING.limit(limit).with_for_update(skip_locked=True)).all())
    mark_handled(connection, hints)
    return hints


def mark_handled(connection: Connection, deliveries: Collection[str]) -> None:
    connection.execute(update(events).where(events.c.delivery.in_(deliveries)).values(hint=None))


def is_known(connection: Connection, delivery: str) -> bool:
    return connection.scalar(select(events.c.delivery).where(events.c.delivery == delivery)) is not None


def prune(connection: Connection, now: datetime) -> None:
    connection.execute(delete(events).where(events.c.hint.is_(None), events.c.received_at < now - KEPT_FOR))

"""Installations, and the log of their recent writes to GitHub, which every worker shares."""

from dataclasses import asdict
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, select

from bot.store.database import Rows, insert_new
from bot.store.rows import Account, Installation
from bot.store.tables import holds, installations, jobs, writes

HOUR = timedelta(hours=1)
_ROWS = Rows(Installation, installations, "login")
get, every, change = _ROWS.get, _ROWS.where, _ROWS.change


def save(connection: Connection, account: Account, now: datetime) -> None:
    # An account has one installation, so another id means that we missed an uninstall.
    replaced = (installations.c.account_id == account.account_id) & (installations.c.id != account.id)
    for id_ in connection.scalars(select(installations.c.id).where(replaced)).all():
        remove(connection, id_)
    insert_new(connection, installations, [asdict(account) | {"added_at": now}])
    change(connection, account.id, **asdict(account))


def remove(connection: Connection, id_: int) -> None:
    connection.execute(delete(installations).where(installations.c.id == id_))
    for table in (jobs, holds):
        connection.execute(delete(table).where(table.c.installation_id == id_))


def next_turn_to_write(
    connection: Connection, installation: int, now: datetime, gap: timedelta, hourly: int
) -> datetime:
    """The first time that is `gap` after every other write and keeps the hour within `hourly`. Locks the log."""
    connection.execute(select(installations.c.id).filter_by(id=installation).with_for_update(key_share=True))
    newest_first = select(writes.c.at).filter_by(installation_id=installation).order_by(writes.c.at.desc()).limit(1)
    latest, filling = connection.scalar(newest_first), connection.scalar(newest_first.offset(hourly - 1))
    return max(now, latest + gap if latest else now, filling + HOUR if filling else now)


def book_write(connection: Connection, installation: int, at: datetime) -> None:
    connection.execute(delete(writes).where(writes.c.installation_id == installation, writes.c.at < at - HOUR))
    connection.execute(insert(writes).values(installation_id=installation, at=at))

"""Installations, and the log of their recent writes to GitHub, which every worker shares."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from bot.domain.github_records import ConfigText
from bot.store.database import insert_new
from bot.store.tables import holds, installations, jobs, writes

_ONE = select(installations).where(installations.c.id == bindparam("id"))
Progress = dict[str, dict[str, str]]
"""For each schedule that is on: `since` when, and `through` which period it is planned."""


@dataclass(frozen=True, slots=True)
class Account:
    """What GitHub says of an installation."""

    id: int
    account_id: int
    login: str
    all_repositories: bool
    suspended: bool


@dataclass(frozen=True, slots=True)
class Installation(Account):
    added_at: datetime
    surveyed_at: datetime | None
    config: ConfigText | None
    valid_config: ConfigText | None
    """The organisation's file when it was last valid."""
    config_read_at: datetime | None
    config_visible: bool | None
    schedules: Progress | None
    """Of the roll-ups and the organisation's teams."""

    @property
    def account(self) -> Account:
        return Account(self.id, self.account_id, self.login, self.all_repositories, self.suspended)


def get(connection: Connection, id_: int) -> Installation | None:
    row = connection.execute(_ONE, {"id": id_}).first()
    return _installation(row) if row else None


def every(connection: Connection) -> list[Installation]:
    return [_installation(row) for row in connection.execute(select(installations).order_by(installations.c.login))]


def save(connection: Connection, account: Account, now: datetime) -> None:
    # An account has one installation, so another id means that we missed an uninstall.
    replaced = (installations.c.account_id == account.account_id) & (installations.c.id != account.id)
    for id_ in connection.scalars(select(installations.c.id).where(replaced)).all():
        remove(connection, id_)
    insert_new(connection, installations, [asdict(account) | {"added_at": now}])
    change(connection, account.id, **asdict(account))


def change(connection: Connection, id_: int, /, **values: Any) -> None:
    connection.execute(update(installations).where(installations.c.id == id_).values(values))


def remove(connection: Connection, id_: int) -> None:
    connection.execute(delete(installations).where(installations.c.id == id_))
    for table in (jobs, holds):
        connection.execute(delete(table).where(table.c.installation_id == id_))


def _installation(row: Row[Any]) -> Installation:
    values: dict[str, Any] = row._asdict()
    values |= {name: ConfigText(**values[name]) for name in ("config", "valid_config") if values[name]}
    return Installation(**values)


HOUR = timedelta(hours=1)


def next_turn_to_write(
    connection: Connection, installation: int, now: datetime, gap: timedelta, hourly: int
) -> datetime:
    """The first time that is `gap` after every other write and keeps the hour within `hourly`. Locks the log."""
    connection.execute(
        select(installations.c.id).where(installations.c.id == installation).with_for_update(key_share=True)
    )
    ours = writes.c.installation_id == installation
    latest = connection.scalar(select(func.max(writes.c.at)).where(ours))
    filling = connection.scalar(
        select(writes.c.at).where(ours).order_by(writes.c.at.desc()).offset(hourly - 1).limit(1)
    )
    return max(now, latest + gap if latest else now, filling + HOUR if filling else now)


def book_write(connection: Connection, installation: int, at: datetime) -> None:
    connection.execute(delete(writes).where(writes.c.installation_id == installation, writes.c.at < at - HOUR))
    connection.execute(insert(writes).values(installation_id=installation, at=at))

"""The log of recent writes to GitHub, shared by every worker."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, func, insert, select

from bot.store.tables import installations, writes

HOUR = timedelta(hours=1)


def next_turn(connection: Connection, installation: int, now: datetime, gap: timedelta, hourly: int) -> datetime:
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


def book(connection: Connection, installation: int, at: datetime) -> None:
    connection.execute(delete(writes).where(writes.c.installation_id == installation, writes.c.at < at - HOUR))
    connection.execute(insert(writes).values(installation_id=installation, at=at))

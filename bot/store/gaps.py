"""Gaps: what GitHub did not give in full, and when to ask for it again."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, Select, delete, select, update

from bot.store.database import upsert
from bot.store.tables import gaps, repositories

_FIRST_PAUSE = timedelta(minutes=30)
_MOST_DOUBLINGS = 8


def record(
    connection: Connection, repo_id: int, asked: Collection[str], errors: Mapping[str, str], now: datetime
) -> None:
    """`asked` holds node ids of pull requests, commit ids, or names of steps. Those without an error are whole now."""
    these = (gaps.c.repository_id == repo_id) & gaps.c.item.in_(asked)
    before = Counter({row.item: row.failures for row in connection.execute(select(gaps).where(these))})
    connection.execute(delete(gaps).where(these))
    for item, error in errors.items():
        again = {"failures": before[item] + 1, "retry_at": now + _FIRST_PAUSE * 2 ** min(before[item], _MOST_DOUBLINGS)}
        upsert(connection, gaps, [{"repository_id": repo_id, "item": item, "error": error} | again])


def items(repo_id: int) -> Select[tuple[str]]:
    return select(gaps.c.item).where(gaps.c.repository_id == repo_id)


def noted(connection: Connection, repo_id: int) -> set[str]:
    return set(connection.scalars(items(repo_id)))


def resting(repo_id: int, now: datetime) -> Select[tuple[str]]:
    """A subquery for the items that are not to be asked for yet."""
    return items(repo_id).where(gaps.c.retry_at > now)


def repositories_with(connection: Connection, installation: int, *, due_by: datetime | None = None) -> set[int]:
    query = select(gaps.c.repository_id).join(repositories).where(repositories.c.installation_id == installation)
    return set(connection.scalars(query.where(gaps.c.retry_at <= due_by) if due_by else query))


def make_due(connection: Connection, repo_ids: Collection[int], now: datetime) -> None:
    connection.execute(update(gaps).where(gaps.c.repository_id.in_(repo_ids)).values(retry_at=now))


def drop_stale(connection: Connection, repo_id: int, before: datetime) -> None:
    """One that was due and that a whole reading did not ask for has left the history."""
    connection.execute(delete(gaps).where(gaps.c.repository_id == repo_id, gaps.c.retry_at <= before))


def described(connection: Connection, installation: int, repo_id: int | None = None) -> list[str]:
    query = select(repositories.c.name, gaps.c.error).join(gaps).where(repositories.c.installation_id == installation)
    query = query.where(repositories.c.id == repo_id) if repo_id else query
    return sorted(f"In `{row.name}`, {row.error}" for row in connection.execute(query))

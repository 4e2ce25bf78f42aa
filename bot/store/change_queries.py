"""Questions about the recorded changes."""

import sys
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select, true

from bot.store.changes import LeanRow
from bot.store.database import upsert
from bot.store.people import erased_names
from bot.store.tables import changelogs, changes, first_timers, participants, people, repositories

BATCH = 500
_COMPLETE = select(*changes.c["repository_id", "key", *LeanRow._fields[1:]]).where(changes.c.has_files)
_SINCE = _COMPLETE.where(changes.c.repository_id.in_(bindparam("repos")), changes.c.landed_at >= bindparam("start"))
_WITHIN = _SINCE.where(changes.c.landed_at < bindparam("end"))
_REVERTS = _SINCE.where(changes.c.may_revert == true())
_RELEASED = _COMPLETE.where(
    changes.c.repository_id.in_(bindparam("repos")),
    changes.c.released_at.between(bindparam("start"), bindparam("end")),
    changes.c.landed_at < bindparam("start"),
)
_TOOK_PART = (
    participants.c.person == bindparam("person"),
    participants.c.landed_at >= bindparam("start"),
    participants.c.landed_at < bindparam("end"),
)
_THEIR_CHANGES = _COMPLETE.join(
    participants,
    (participants.c.repository_id == changes.c.repository_id) & (participants.c.change_key == changes.c.key),
).where(*_TOOK_PART)
_THEIR_REPOSITORIES = select(participants.c.repository_id).where(*_TOOK_PART)
_CHANGELOGS = select(changelogs).where(
    changelogs.c.repository_id.in_(bindparam("repos")),
    changelogs.c.month.between(bindparam("first"), bindparam("last")),
)


def batches(
    connection: Connection, repo_ids: Collection[int], start: datetime, end: datetime, person: str | None
) -> Iterator[list[LeanRow]]:
    """The changes of that time and of its releases, or those that one person took part in, and every revert since.

    They come in no order.
    """
    asked = {"repos": list(repo_ids), "start": start, "end": end, "person": person}
    queries = {_THEIR_CHANGES: start, _REVERTS: start} if person else {_RELEASED: start, _WITHIN: start, _REVERTS: end}
    theirs: set[tuple[int, str]] = set()
    for query, since in queries.items():
        result = connection.execute(query, asked | {"start": since}, execution_options={"yield_per": BATCH})
        for batch in result.partitions():
            rows = [LeanRow((repo_id, sys.intern(key)), *rest) for repo_id, key, *rest in batch]
            if person:
                rows = [row for row in rows if row.id[0] in repo_ids and row.id not in theirs]
                theirs.update(row.id for row in rows)
            yield rows


def counts(connection: Connection, installation: int, start: datetime, end: datetime) -> dict[int, int]:
    """For each repository with changes in that time, how many of them are not a bot's."""
    author = (people.c.installation_id == installation) & (people.c.key == changes.c.author)
    query = (
        select(changes.c.repository_id, func.count().filter(people.c.bot.is_not(True)))
        .outerjoin(people, author)
        .where(
            changes.c.repository_id.in_(_ids_of(installation)), changes.c.landed_at >= start, changes.c.landed_at < end
        )
    )
    return {row[0]: row[1] for row in connection.execute(query.group_by(changes.c.repository_id))}


def accounts_in(
    connection: Connection, installation: int, repo_ids: Collection[int], start: datetime, end: datetime
) -> set[str]:
    """The people with a GitHub account who took part in a change of that time."""
    took_part = select(participants.c.person).where(
        participants.c.repository_id.in_(repo_ids), participants.c.landed_at >= start, participants.c.landed_at < end
    )
    query = select(people.c.key).where(
        people.c.installation_id == installation, people.c.login.is_not(None), ~people.c.bot
    )
    return set(connection.scalars(query.where(people.c.key.in_(took_part))))


def repositories_of(connection: Connection, person: str, start: datetime, end: datetime) -> set[int]:
    return set(connection.scalars(_THEIR_REPOSITORIES, {"person": person, "start": start, "end": end}))


def participants_of(connection: Connection, repo_id: int, change_key: str) -> set[str]:
    theirs = (participants.c.repository_id == repo_id) & (participants.c.change_key == change_key)
    return set(connection.scalars(select(participants.c.person).where(theirs)))


def first_landings(connection: Connection, repo_id: int) -> dict[str, datetime]:
    query = select(changes.c.author, func.min(changes.c.landed_at)).where(changes.c.repository_id == repo_id)
    return {row[0]: row[1] for row in connection.execute(query.group_by(changes.c.author)) if row[0]}


def first_timer_proofs(connection: Connection, repo_id: int) -> dict[str, bool]:
    query = select(first_timers.c.person, first_timers.c.proven).where(first_timers.c.repository_id == repo_id)
    return {row.person: row.proven for row in connection.execute(query)}


def save_proof(connection: Connection, repo_id: int, person: str, proven: bool) -> None:
    upsert(connection, first_timers, [{"repository_id": repo_id, "person": person, "proven": proven}])


def changelog_rows(connection: Connection, repo_ids: Collection[int], first: str, last: str) -> list[Row[Any]]:
    return list(connection.execute(_CHANGELOGS, {"repos": list(repo_ids), "first": first, "last": last}))


def save_changelog(connection: Connection, repo_id: int, month: str, span: str, entries: Collection[str]) -> None:
    unnamed = erased_names(connection).unnamed(list(entries))
    upsert(connection, changelogs, [{"repository_id": repo_id, "month": month, "span": span, "entries": unnamed}])


def _ids_of(installation: int) -> Any:
    return select(repositories.c.id).where(repositories.c.installation_id == installation)

"""Questions about recorded changes, and the analyses that are kept with them."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Text, bindparam, cast, exists, func, or_, select, true

from bot.domain.change import Change
from bot.groups import grouped
from bot.store.changes import TOOK_PART_IN, UPDATE_ONE, ChangeId, LeanRow, to_change
from bot.store.database import Among, find, upsert, values_of, writable
from bot.store.people import erased_names
from bot.store.rows import Repo
from bot.store.tables import changelogs, changes, commits, first_timers, participants, people, releases, repositories

BATCH = 500
_COMPLETE = select(*changes.c["repository_id", "key", *LeanRow._fields[1:]]).where(changes.c.has_files)
_IN_REPOS = _COMPLETE.where(Among(changes.c.repository_id, "repos"))
_SINCE = _IN_REPOS.where(changes.c.landed_at >= bindparam("start"))
_WITHIN = _SINCE.where(changes.c.landed_at < bindparam("end"))
_REVERTS = _SINCE.where(changes.c.may_revert == true())
_HAS_PRERELEASE = exists().where(
    releases.c.repository_id == changes.c.repository_id,
    releases.c.prerelease,
    releases.c.published_at.between(bindparam("start"), bindparam("end")),
)
"""What a prerelease brought is dated by its full release, once that is out."""
_RELEASED = _IN_REPOS.where(
    changes.c.released_at >= bindparam("start"),
    (changes.c.released_at <= bindparam("end")) | _HAS_PRERELEASE,
    (changes.c.landed_at < bindparam("start")).is_(True),  # or SQLite would go by this, through all the history
)
_THEN = (participants.c.landed_at >= bindparam("start")) & (participants.c.landed_at < bindparam("end"))
_TOOK_PART = _THEN, participants.c.person == bindparam("person")
_THEIR_CHANGES = _COMPLETE.join(participants, TOOK_PART_IN).where(*_TOOK_PART)
_THEIR_REPOSITORIES = select(participants.c.repository_id).where(*_TOOK_PART).distinct()
_CHANGELOGS = select(changelogs).where(
    Among(changelogs.c.repository_id, "repos"), changelogs.c.month.between(bindparam("first"), bindparam("last"))
)
_FIRST_LANDINGS = select(changes.c.author, func.min(changes.c.landed_at)).group_by(changes.c.author)
_DETAILS = select(changes.c.key, changes.c.details)
_TEXTS = cast(changes.c.details, Text) + func.coalesce(cast(changes.c.changelog_lines, Text), "")
_WHOLE = select(changes, _TEXTS.label("texts"))


def batches(
    connection: Connection, repo_ids: Collection[int], start: datetime, end: datetime, person: str | None
) -> Iterator[list[LeanRow]]:
    """The changes of that time and of its releases, or those that one person took part in, and every revert since.

    They come in no order.
    """
    asked = {"repos": list(repo_ids), "start": start, "end": end, "person": person}
    queries = {_THEIR_CHANGES: start, _REVERTS: start} if person else {_RELEASED: start, _WITHIN: start, _REVERTS: end}
    theirs: set[ChangeId] = set()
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
    ours = select(repositories.c.id).filter_by(installation_id=installation)
    within = changes.c.repository_id.in_(ours), changes.c.landed_at >= start, changes.c.landed_at < end
    query = select(changes.c.repository_id, func.count().filter(people.c.bot.is_not(True))).outerjoin(people, author)
    return dict(connection.execute(query.where(*within).group_by(changes.c.repository_id)).all())


def accounts_in(
    connection: Connection, installation: int, repo_ids: Collection[int], start: datetime, end: datetime
) -> set[str]:
    """The people with a GitHub account who took part in a change of that time."""
    within = participants.c.landed_at >= start, participants.c.landed_at < end
    took_part = select(participants.c.person).where(participants.c.repository_id.in_(repo_ids), *within)
    tests = people.c.login.is_not(None), people.c.key.in_(took_part)
    return values_of(connection, people.c.key, *tests, installation_id=installation, bot=False)


def repositories_of(connection: Connection, person: str, start: datetime, end: datetime) -> set[int]:
    return set(connection.scalars(_THEIR_REPOSITORIES, {"person": person, "start": start, "end": end}))


def participants_of(connection: Connection, repo_id: int, change_key: str) -> set[str]:
    return values_of(connection, participants.c.person, repository_id=repo_id, change_key=change_key)


def first_landings(connection: Connection, repo_id: int) -> dict[str, datetime]:
    return {author: at for author, at in find(connection, _FIRST_LANDINGS, repository_id=repo_id) if author}


def first_timer_proofs(connection: Connection, repo_id: int) -> dict[str, bool]:
    return {row.person: row.proven for row in find(connection, first_timers, repository_id=repo_id)}


def save_proof(connection: Connection, repo_id: int, person: str, proven: bool) -> None:
    upsert(connection, first_timers, [{"repository_id": repo_id, "person": person, "proven": proven}])


def changelog_rows(connection: Connection, repo_ids: Collection[int], first: str, last: str) -> list[Row[Any]]:
    return list(connection.execute(_CHANGELOGS, {"repos": list(repo_ids), "first": first, "last": last}))


def save_changelog(connection: Connection, repo_id: int, month: str, span: str, entries: Collection[str]) -> None:
    unnamed = erased_names(connection).unnamed(list(entries))
    upsert(connection, changelogs, [{"repository_id": repo_id, "month": month, "span": span, "entries": unnamed}])


def without_release(connection: Connection, repo: Repo) -> dict[str, Change]:
    """By key, a batch of those that have changed, or whose repository's releases have, since they were placed."""
    return _batch(connection, repo, changes.c.release_known.is_(None))


def without_lines(connection: Connection, repo: Repo) -> dict[str, Change]:
    """By key, a batch of those whose lines in the changelog have not been looked for."""
    return _batch(connection, repo, changes.c.changelog_lines.is_(None))


def naming_advisories(connection: Connection, repo: Repo, since: datetime) -> dict[str, Change]:
    """Those after `since` that no release holds, and whose text may name an advisory."""
    texts = (cast(column, Text) for column in (changes.c.details, changes.c.changelog_lines))
    named = or_(*(text.contains(mark) for text in texts for mark in ("GHSA-", "CVE-")))
    recent = (changes.c.landed_at >= since) & changes.c.released_at.is_(None)
    return _batch(connection, repo, recent & named)


def commits_of(connection: Connection, repo_id: int, keys: Collection[str]) -> dict[str, list[str]]:
    """A pull request that was rebased has several."""
    rows = find(connection, commits, repository_id=repo_id, change_key=list(keys))
    return grouped((row.change_key, row.sha) for row in rows)


def _batch(connection: Connection, repo: Repo, which: ColumnElement[bool]) -> dict[str, Change]:
    """Oldest first, and without their people."""
    query = select(changes).where(changes.c.repository_id == repo.id, changes.c.has_files, which)
    rows = connection.execute(query.order_by(changes.c.landed_at, changes.c.number).limit(BATCH))
    return {row.key: to_change(row, row.details, repo.name, {}) for row in rows}


def details_of(connection: Connection, ids: Iterable[ChangeId]) -> dict[ChangeId, dict[str, Any]]:
    return {
        (repo_id, key): details
        for repo_id, keys in grouped(ids).items()
        for key, details in find(connection, _DETAILS, repository_id=repo_id, key=keys)
    }


def to_analyse(connection: Connection, repo_id: int, keys: list[str]) -> Sequence[Row[Any]]:
    """Whole rows. Their `texts` are the columns that hold people's words, as they are stored."""
    return find(connection, _WHOLE, repository_id=repo_id, key=keys).all()


def save_analyses(connection: Connection, analysed: Mapping[str, Any], rows: Iterable[Row[Any]]) -> None:
    """Takes the new values by key. Passes over a change whose texts were edited, or had a name erased, meanwhile."""
    values = [{"repo": row.repository_id, "which": row.key, "texts": row.texts} | analysed[row.key] for row in rows]
    with writable(connection) as writing:
        writing.execute(UPDATE_ONE.where(bindparam("texts") == _TEXTS), values)

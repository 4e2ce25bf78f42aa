"""Questions about recorded changes, and what is found out about them later: releases, changelog lines and facts."""

import json
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Text, bindparam, cast, exists, func, or_, select, true, update

from bot.domain.change import Change, Release
from bot.store.changes import TOOK_PART_IN, LeanRow, Touched, rows_of, to_change
from bot.store.database import upsert, writable
from bot.store.people import erased_names
from bot.store.rows import Repo
from bot.store.tables import changelogs, changes, commits, first_timers, participants, people, releases, repositories

BATCH = 500
_COMPLETE = select(*changes.c["repository_id", "key", *LeanRow._fields[1:]]).where(changes.c.has_files)
_SINCE = _COMPLETE.where(changes.c.repository_id.in_(bindparam("repos")), changes.c.landed_at >= bindparam("start"))
_WITHIN = _SINCE.where(changes.c.landed_at < bindparam("end"))
_REVERTS = _SINCE.where(changes.c.may_revert == true())
_HAS_PRERELEASE = exists().where(
    releases.c.repository_id == changes.c.repository_id,
    releases.c.prerelease,
    releases.c.published_at.between(bindparam("start"), bindparam("end")),
)
"""What a prerelease brought is dated by its full release, once that is out."""
_RELEASED = _COMPLETE.where(
    changes.c.repository_id.in_(bindparam("repos")),
    changes.c.released_at >= bindparam("start"),
    (changes.c.released_at <= bindparam("end")) | _HAS_PRERELEASE,
    changes.c.landed_at < bindparam("start"),
)
_TOOK_PART = (
    participants.c.person == bindparam("person"),
    participants.c.landed_at >= bindparam("start"),
    participants.c.landed_at < bindparam("end"),
)
_THEIR_CHANGES = _COMPLETE.join(participants, TOOK_PART_IN).where(*_TOOK_PART)
_THEIR_REPOSITORIES = select(participants.c.repository_id).where(*_TOOK_PART)
_CHANGELOGS = select(changelogs).where(
    changelogs.c.repository_id.in_(bindparam("repos")),
    changelogs.c.month.between(bindparam("first"), bindparam("last")),
)
_ONE = update(changes).where(changes.c.repository_id == bindparam("repo"), changes.c.key == bindparam("which"))
_DETAILS = cast(changes.c.details, Text)
_LINES = func.coalesce(cast(changes.c.changelog_lines, Text), "")
_SOME = select(changes.c.key, _DETAILS, _LINES).where(
    changes.c.repository_id == bindparam("repo"), changes.c.key.in_(bindparam("keys"))
)
_SAVE = _ONE.where(bindparam("read_details") == _DETAILS, bindparam("read_lines") == _LINES)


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
    query = select(people.c.key).filter_by(installation_id=installation, bot=False).where(people.c.login.is_not(None))
    return set(connection.scalars(query.where(people.c.key.in_(took_part))))


def repositories_of(connection: Connection, person: str, start: datetime, end: datetime) -> set[int]:
    return set(connection.scalars(_THEIR_REPOSITORIES, {"person": person, "start": start, "end": end}))


def participants_of(connection: Connection, repo_id: int, change_key: str) -> set[str]:
    query = select(participants.c.person).filter_by(repository_id=repo_id, change_key=change_key)
    return set(connection.scalars(query))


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


def without_release(connection: Connection, repo: Repo) -> dict[str, Change]:
    """By key, a batch of those that have changed, or whose repository's releases have, since they were placed."""
    return _batch(connection, repo, changes.c.release_known.is_(None))


def set_releases(
    connection: Connection, repo_id: int, found: Mapping[str, Sequence[Release] | None], touched: Touched
) -> None:
    values = {}
    for key, own in found.items():
        tags = None if own is None else [release.tag for release in own]
        values[key] = {"released_in": tags, "released_at": own[0].published_at if own else None}
    _set(connection, repo_id, values, touched, release_known=True)


def doubt_unreleased(connection: Connection, repo: Repo, touched: Touched) -> None:
    """What was unreleased when it was last placed may be in a release that has come out since."""
    stale = changes.c.release_known.is_(None) & changes.c.released_at.is_(None) & changes.c.released_in.is_not(None)
    keys = connection.scalars(select(changes.c.key).where(changes.c.repository_id == repo.id, stale))
    _set(connection, repo.id, {key: {"released_in": None} for key in keys}, touched)


def without_lines(connection: Connection, repo: Repo) -> dict[str, Change]:
    """By key, a batch of those whose lines in the changelog have not been looked for."""
    return _batch(connection, repo, changes.c.changelog_lines.is_(None))


def set_lines(connection: Connection, repo_id: int, found: Mapping[str, Sequence[str]], touched: Touched) -> None:
    erased = erased_names(connection)
    values = {key: {"changelog_lines": erased.unnamed(list(lines))} for key, lines in found.items() if lines}
    _set(connection, repo_id, values, touched)
    without = [key for key, lines in found.items() if not lines]
    ours = changes.c.repository_id == repo_id
    connection.execute(update(changes).where(ours, changes.c.key.in_(without)).values(changelog_lines=[]))


def naming_advisories(connection: Connection, repo: Repo, since: datetime) -> dict[str, Change]:
    """Those after `since` that no release holds, and whose text may name an advisory."""
    texts = (cast(column, Text) for column in (changes.c.details, changes.c.changelog_lines))
    named = or_(*(text.contains(mark) for text in texts for mark in ("GHSA-", "CVE-")))
    recent = (changes.c.landed_at >= since) & changes.c.released_at.is_(None)
    return _batch(connection, repo, recent & named)


def commits_of(connection: Connection, repo_id: int, keys: Collection[str]) -> dict[str, list[str]]:
    """A pull request that was rebased has several."""
    found = defaultdict(list)
    query = select(commits).where(commits.c.repository_id == repo_id, commits.c.change_key.in_(keys))
    for row in connection.execute(query):
        found[row.change_key].append(row.sha)
    return found


def _batch(connection: Connection, repo: Repo, which: ColumnElement[bool]) -> dict[str, Change]:
    """Oldest first, and without their people."""
    query = select(changes).where(changes.c.repository_id == repo.id, changes.c.has_files, which)
    rows = connection.execute(query.order_by(changes.c.landed_at, changes.c.number).limit(BATCH))
    return {row.key: to_change(row, row.details, repo.name, {}) for row in rows}


def _set(
    connection: Connection, repo_id: int, values: Mapping[str, dict[str, Any]], touched: Touched, **flags: bool
) -> None:
    for key, row in rows_of(connection, repo_id, values).items():
        if row | values[key] != row:
            touched.add(row).add(row | values[key])
    if values:
        connection.execute(_ONE, [{"repo": repo_id, "which": key, **own, **flags} for key, own in values.items()])


class Texts(NamedTuple):
    """The columns of a change that hold people's words, as the JSON that is stored."""

    details: str
    changelog_lines: str

    def parsed(self) -> Any:
        return json.loads(self.details)


def texts_of(connection: Connection, ids: Iterable[tuple[int, str]]) -> dict[tuple[int, str], Texts]:
    keys = defaultdict(list)
    for repo_id, key in ids:
        keys[repo_id].append(key)
    return {
        (repo_id, key): Texts(*texts)
        for repo_id, own in keys.items()
        for key, *texts in connection.execute(_SOME, {"repo": repo_id, "keys": own})
    }


def save_analyses(connection: Connection, analysed: Iterable[tuple[LeanRow, Texts]]) -> None:
    """Passes over a change whose texts were edited, or had a name erased, while they were analysed."""
    values = [
        {"repo": row.id[0], "which": row.id[1], "read_details": texts.details, "read_lines": texts.changelog_lines}
        | {"analysis": row.analysis, "analysis_version": row.analysis_version, "problem": row.problem}
        for row, texts in analysed
    ]
    with writable(connection) as writing:
        writing.execute(_SAVE, values)

"""What is found out about a change after it is recorded: its releases, and its lines in the changelog."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, bindparam, cast, or_, select, update

from bot.domain.change import Change, Release
from bot.store.changes import Touched, rows_of, to_change
from bot.store.people import erased_names
from bot.store.repositories import Repo
from bot.store.tables import changes, commits

BATCH = 500
_ONE = update(changes).where(changes.c.repository_id == bindparam("repo"), changes.c.key == bindparam("which"))


def without_release(connection: Connection, repo: Repo) -> dict[str, Change]:
    """By key, a batch of those that have changed, or whose repository's releases have, since they were placed."""
    return _batch(connection, repo, changes.c.release_known.is_(None))


def set_releases(
    connection: Connection, repo_id: int, found: Mapping[str, Sequence[Release] | None], touched: Touched
) -> None:
    def values(releases: Sequence[Release] | None) -> dict[str, Any]:
        return {
            "released_in": None if releases is None else [release.tag for release in releases],
            "released_at": releases[0].published_at if releases else None,
        }

    _set(connection, repo_id, {key: values(each) for key, each in found.items()}, touched, release_known=True)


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

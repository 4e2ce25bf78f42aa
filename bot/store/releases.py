"""A repository's releases, their notes, and the ancestry of their commits."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, select, update

from bot.domain.change import FileChange, Guide, Release
from bot.domain.github_records import ReleaseList
from bot.history.commits import Ancestor
from bot.history.release_notes import Described
from bot.history.release_tags import without_aliases
from bot.store.changes import Touched
from bot.store.database import insert_new, upsert
from bot.store.people import erased_names
from bot.store.rows import Repo
from bot.store.tables import ancestors, changes, releases

_NEVER_READ_AGAIN = datetime(9999, 1, 1, tzinfo=UTC)
"""Earlier releases, which kept no hashes of erased names, gave this time of reading to a text that had held one."""
_LISTED = "tag", "published_at", "prerelease", "sha"
_WITHOUT_NOTES = select(*(column for column in releases.c if column.name != "notes"))


def of_repository(connection: Connection, repo: Repo, *tests: ColumnElement[bool]) -> list[Release]:
    """Oldest first, and without their notes."""
    query = _WITHOUT_NOTES.where(releases.c.repository_id == repo.id, *tests)
    return [_release(repo, row) for row in connection.execute(query.order_by(releases.c.published_at, releases.c.tag))]


def announced(connection: Connection, repo: Repo) -> list[Release]:
    """Like `of_repository`, without side tags."""
    return of_repository(connection, repo, releases.c.side_tag.is_not(True))


def repositories_with_any(connection: Connection, repo_ids: Collection[int]) -> set[int]:
    query = select(releases.c.repository_id).where(releases.c.repository_id.in_(repo_ids))
    return set(connection.scalars(query.distinct()))


def with_notes(
    connection: Connection, repos: Mapping[int, Repo], span: tuple[datetime, datetime], tags: Mapping[int, set[str]]
) -> dict[int, list[Release]]:
    """For each repository, those of that time and those with its `tags`."""
    start, end = span
    wanted = releases.c.published_at.between(start, end) | releases.c.tag.in_(set().union(*tags.values()))
    query = select(releases).where(releases.c.repository_id.in_(repos), wanted)
    found: dict[int, list[Release]] = {id_: [] for id_ in repos}
    for row in connection.execute(query.order_by(releases.c.published_at, releases.c.tag)):
        if (start <= row.published_at < end and not row.side_tag) or row.tag in tags[row.repository_id]:
            found[row.repository_id].append(_release(repos[row.repository_id], row, row.notes or ()))
    return found


def save(connection: Connection, repo: Repo, listing: ReleaseList, deleted: Collection[str], touched: Touched) -> None:
    ours = releases.c.repository_id == repo.id
    before = {each.tag: each for each in of_repository(connection, repo)}
    after = {tag: release for tag, release in before.items() if tag not in deleted}
    for listed in listing.releases:
        known = before.get(listed.release.tag)
        # In a partial list, a tag's release may be on a page that was not read.
        if not (known and listing.reaches_back_to and listed.is_bare_tag and known.sha == listed.release.sha):
            after[listed.release.tag] = listed.release
    after = {each.tag: each for each in without_aliases(after.values())}
    if updated := [{"which": each.release.tag, "at": each.updated_at} for each in listing.releases]:
        edited = releases.c.tag == bindparam("which"), releases.c.notes_read_at <= bindparam("at")
        connection.execute(update(releases).where(ours, *edited).values(notes_read_at=None), updated)
    if after != before:
        connection.execute(delete(releases).where(ours, releases.c.tag.in_(before.keys() - after.keys())))
        new = [each for tag, each in after.items() if each != before.get(tag)]
        rows = [{"repository_id": repo.id} | {name: getattr(each, name) for name in _LISTED} for each in new]
        upsert(connection, releases, rows)
        place_anew(connection, repo.id)
        # One that an older version recorded gains its commit here, and that is no news.
        was, now = ({(tag, each.published_at) for tag, each in state.items()} for state in (before, after))
        touched.times.update(time for _, time in was ^ now)


def place_anew(connection: Connection, repo_id: int) -> None:
    """Has the ledger asked again about each of the repository's changes."""
    connection.execute(update(changes).where(changes.c.repository_id == repo_id).values(release_known=None))


def needing_notes(connection: Connection, repo: Repo, since: datetime, stale_since: datetime | None) -> list[Release]:
    """Those after `since` whose notes are unread, and all after `stale_since`, unless a name was erased from them."""
    unread: ColumnElement[bool] = releases.c.notes_read_at.is_(None)
    if stale_since:
        unread |= (releases.c.published_at >= stale_since) & (releases.c.notes_read_at < _NEVER_READ_AGAIN)
    return of_repository(connection, repo, releases.c.published_at >= since, releases.c.sha != "", unread)


def save_notes(
    connection: Connection, repo_id: int, described: Sequence[Described], read_at: datetime, touched: Touched
) -> None:
    erased = erased_names(connection)
    by_tag = {each.release.tag: each for each in described}
    ours = releases.c.repository_id == repo_id
    are_new = False
    for row in connection.execute(select(releases).where(ours, releases.c.tag.in_(by_tag))).all():
        if row.notes_read_at != _NEVER_READ_AGAIN:
            found = by_tag[row.tag]
            notes = erased.unnamed(list(found.release.notes))
            guides = [list(astuple(each)) for each in found.release.guides]
            values = {"notes": notes, "guides": guides, "side_tag": found.is_side_tag, "notes_read_at": read_at}
            connection.execute(update(releases).where(ours, releases.c.tag == row.tag).values(values))
            are_new |= notes != (row.notes or [])
            if (notes, guides, found.is_side_tag) != (row.notes or [], row.guides or [], bool(row.side_tag)):
                touched.times.update(times_told(connection, repo_id, row.published_at))
    if are_new:
        place_anew(connection, repo_id)


def times_told(connection: Connection, repo_id: int, published_at: datetime) -> set[datetime]:
    """Of the digests that may quote a release's notes: its own, and those of its changes."""
    its = (changes.c.repository_id == repo_id) & (changes.c.released_at == published_at)
    return {published_at, *connection.scalars(select(changes.c.landed_at).where(its))}


def graph(connection: Connection, repo_id: int) -> dict[str, Ancestor]:
    rows = connection.execute(select(*ancestors.c["sha", *Ancestor._fields]).filter_by(repository_id=repo_id))
    return {row.sha: Ancestor(row.parents, row.time, row.originals) for row in rows}


def extend_graph(connection: Connection, repo_id: int, commits: Mapping[str, Ancestor]) -> None:
    rows = [{"repository_id": repo_id, "sha": sha, **commit._asdict()} for sha, commit in commits.items()]
    insert_new(connection, ancestors, rows)


def files_of_commits(connection: Connection, repo_id: int) -> dict[str, Sequence[FileChange]]:
    query = select(ancestors).where(ancestors.c.repository_id == repo_id, ancestors.c.files.is_not(None))
    return {row.sha: [FileChange(*each) for each in row.files] for row in connection.execute(query)}


def save_comparisons(
    connection: Connection, repo_id: int, files: Mapping[str, Sequence[FileChange]], copies: Iterable[tuple[str, str]]
) -> None:
    """`copies` are pairs of a commit and its original, whose patches are equal."""
    ours = ancestors.c.repository_id == repo_id
    for sha, own in files.items():
        connection.execute(update(ancestors).where(ours, ancestors.c.sha == sha).values(files=list(map(astuple, own))))
    for sha, original in copies:
        known = connection.scalar(select(ancestors.c.originals).where(ours, ancestors.c.sha == sha)) or []
        connection.execute(update(ancestors).where(ours, ancestors.c.sha == sha).values(originals=[*known, original]))


def _release(repo: Repo, row: Row[Any], notes: Sequence[str] = ()) -> Release:
    guides = tuple(Guide(*each) for each in row.guides or ())
    return Release(repo.name, row.tag, row.published_at, row.prerelease, row.sha, tuple(notes), guides)

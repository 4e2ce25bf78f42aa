"""A repository's releases, their notes, and the ancestry of their commits."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, select, update

from bot.domain.change import FileChange, Guide, Release
from bot.domain.github_records import ReleaseList
from bot.history.commits import Ancestor
from bot.history.release_notes import Described
from bot.history.release_tags import without_aliases
from bot.store.changes import ChangeWriter
from bot.store.database import Among, find, insert_new, upsert, values_of
from bot.store.people import erased_names
from bot.store.rows import Repo
from bot.store.tables import ancestors, changes, releases

_NEVER_READ_AGAIN = datetime(9999, 1, 1, tzinfo=UTC)
"""Earlier releases, which kept no hashes of erased names, gave this time of reading to a text that had held one."""
_LISTED = "tag", "published_at", "prerelease", "sha"
_OLDEST_FIRST = select(releases).order_by(releases.c.published_at, releases.c.tag)
_WITHOUT_NOTES = _OLDEST_FIRST.with_only_columns(*(column for column in releases.c if column.name != "notes"))
_THEN = releases.c.published_at.between(bindparam("start"), bindparam("end"))
_WITH_NOTES = _OLDEST_FIRST.where(Among(releases.c.repository_id, "repos"), _THEN | Among(releases.c.tag, "tags"))
_RELEASING = select(releases.c.repository_id).distinct()


def of_repository(connection: Connection, repo: Repo, *tests: ColumnElement[bool]) -> list[Release]:
    """Oldest first, and without their notes."""
    return [_release(repo, row) for row in find(connection, _WITHOUT_NOTES, *tests, repository_id=repo.id)]


def announced(connection: Connection, repo: Repo) -> list[Release]:
    """Like `of_repository`, without side tags."""
    return of_repository(connection, repo, releases.c.side_tag.is_not(True))


def repositories_with_any(connection: Connection, repo_ids: Collection[int]) -> set[int]:
    return set(find(connection, _RELEASING, repository_id=list(repo_ids)).scalars())


def with_notes(
    connection: Connection, repos: Mapping[int, Repo], span: tuple[datetime, datetime], tags: Mapping[int, set[str]]
) -> dict[int, list[Release]]:
    """For each repository, those of that time and those with its `tags`."""
    start, end = span
    asked = {"repos": list(repos), "start": start, "end": end, "tags": list(set().union(*tags.values()))}
    found: dict[int, list[Release]] = {id_: [] for id_ in repos}
    for row in connection.execute(_WITH_NOTES, asked):
        if (start <= row.published_at < end and not row.side_tag) or row.tag in tags[row.repository_id]:
            found[row.repository_id].append(_release(repos[row.repository_id], row, row.notes or ()))
    return found


def save(writer: ChangeWriter, listing: ReleaseList, deleted: Collection[str]) -> None:
    connection, repo = writer.connection, writer.repo
    before = {each.tag: each for each in of_repository(connection, repo)}
    after = {tag: release for tag, release in before.items() if tag not in deleted}
    for listed in listing.releases:
        known = before.get(listed.release.tag)
        # In a partial list, a tag's release may be on a page that was not read.
        if not (known and listing.reaches_back_to and listed.is_bare_tag and known.sha == listed.release.sha):
            after[listed.release.tag] = listed.release
    after = {each.tag: each for each in without_aliases(after.values())}
    if updated := [{"which": each.release.tag, "at": each.updated_at} for each in listing.releases]:
        edited = update(releases).filter_by(repository_id=repo.id, tag=bindparam("which")).values(notes_read_at=None)
        connection.execute(edited.where(releases.c.notes_read_at <= bindparam("at")), updated)
    if after != before:
        writer.delete(releases, releases.c.tag.in_(before.keys() - after.keys()))
        new = [each for tag, each in after.items() if each != before.get(tag)]
        rows = [{"repository_id": repo.id} | {name: getattr(each, name) for name in _LISTED} for each in new]
        upsert(connection, releases, rows)
        writer.place_anew()
        # One that an older version recorded gains its commit here, and that is no news.
        was, now = ({(tag, each.published_at) for tag, each in state.items()} for state in (before, after))
        writer.touched.times.update(time for _, time in was ^ now)


def needing_notes(connection: Connection, repo: Repo, since: datetime, stale_since: datetime | None) -> list[Release]:
    """Those after `since` whose notes are unread, and all after `stale_since`, unless a name was erased from them."""
    unread: ColumnElement[bool] = releases.c.notes_read_at.is_(None)
    if stale_since:
        unread |= (releases.c.published_at >= stale_since) & (releases.c.notes_read_at < _NEVER_READ_AGAIN)
    return of_repository(connection, repo, releases.c.published_at >= since, releases.c.sha != "", unread)


def save_notes(writer: ChangeWriter, described: Sequence[Described], read_at: datetime) -> None:
    erased = erased_names(writer.connection)
    by_tag = {each.release.tag: each for each in described}
    are_new = False
    for row in writer.find(releases, tag=by_tag):
        if row.notes_read_at != _NEVER_READ_AGAIN:
            found = by_tag[row.tag]
            notes = erased.unnamed(list(found.release.notes))
            guides = [list(astuple(each)) for each in found.release.guides]
            values = {"notes": notes, "guides": guides, "side_tag": found.is_side_tag, "notes_read_at": read_at}
            writer.update(releases, releases.c.tag == row.tag, **values)
            are_new |= notes != (row.notes or [])
            if (notes, guides, found.is_side_tag) != (row.notes or [], row.guides or [], bool(row.side_tag)):
                writer.touched.times.update(times_told(writer.connection, writer.repo.id, row.published_at))
    if are_new:
        writer.place_anew()


def times_told(connection: Connection, repo_id: int, published_at: datetime) -> set[datetime]:
    """Of the digests that may quote a release's notes: its own, and those of its changes."""
    return {published_at} | values_of(connection, changes.c.landed_at, repository_id=repo_id, released_at=published_at)


def graph(connection: Connection, repo_id: int) -> dict[str, Ancestor]:
    rows = connection.execute(select(*ancestors.c["sha", *Ancestor._fields]).filter_by(repository_id=repo_id))
    return {row.sha: Ancestor(row.parents, row.time, row.originals) for row in rows}


def extend_graph(connection: Connection, repo_id: int, commits: Mapping[str, Ancestor]) -> None:
    rows = [{"repository_id": repo_id, "sha": sha, **commit._asdict()} for sha, commit in commits.items()]
    insert_new(connection, ancestors, rows)


def files_of_commits(connection: Connection, repo_id: int) -> dict[str, Sequence[FileChange]]:
    rows = find(connection, ancestors, ancestors.c.files.is_not(None), repository_id=repo_id)
    return {row.sha: [FileChange(*each) for each in row.files] for row in rows}


def save_comparisons(
    writer: ChangeWriter, files: Mapping[str, Sequence[FileChange]], copies: Iterable[tuple[str, str]]
) -> None:
    """`copies` are pairs of a commit and its original, whose patches are equal."""
    for sha, own in files.items():
        writer.update(ancestors, ancestors.c.sha == sha, files=list(map(astuple, own)))
    for sha, original in copies:
        for row in writer.find(ancestors, sha=sha):
            writer.update(ancestors, ancestors.c.sha == sha, originals=[*row.originals, original])


def _release(repo: Repo, row: Row[Any], notes: Sequence[str] = ()) -> Release:
    guides = tuple(Guide(*each) for each in row.guides or ())
    return Release(repo.name, row.tag, row.published_at, row.prerelease, row.sha, tuple(notes), guides)

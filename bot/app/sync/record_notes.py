"""Reading what maintainers wrote for users: each release's notes, and each change's own lines in them."""

import asyncio
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.sync.recording import Recording, config_of
from bot.domain.change import Change
from bot.domain.period import Month
from bot.domain.repository_reader import NoText, text_of
from bot.github.reader import read_blame
from bot.github.repository_facts import read_published_advisories
from bot.history.release_notes import Additions, NotesFinder, changelog_additions
from bot.store import change_queries, commits, releases, repositories
from bot.store.commits import Writer
from bot.store.rows import Repo
from bot.text.descriptions import advisories_in
from bot.text.fragments import is_fragment, lines_added, notes_files

_ADVISORIES_AWAITED = timedelta(days=183)
_ADVISORIES_EVERY = timedelta(hours=1)


async def record_release_notes(recording: Recording, stale_since: datetime | None = None) -> None:
    """Those of all the wanted history at once: they are mostly in the same few files."""
    repo, started = recording.repo, recording.now()
    wanted = await recording.db.read(releases.needing_notes, repo, repo.wanted_since, stale_since)
    if not wanted:
        return
    async with recording.optional("release notes", "release notes are not read"):
        head = (await recording.reading()).head or wanted[-1].sha
        finder = NotesFinder(recording.reader, await recording.packages(), head, asyncio.to_thread)
        await recording.record(releases.save_notes, await finder.described(wanted), started)


async def record_changelog(recording: Recording, since: datetime) -> None:
    """For each finished month after `since`, compares the file at its start and at its end."""
    db, repo = recording.db, recording.repo
    if not (spans := await db.read(_unread_spans, repo, since, recording.now())):
        return
    packages = await recording.packages()
    async with recording.optional("changelog", "the changelog is not read"):
        for month, path, start, end in spans:
            before, after = (await recording.reader.files([(start, path), (end, path)])).values()
            is_text = after is not NoText.NOT_UTF8
            await recording.note_outcome(path, None if is_text else f"{path} is not UTF-8, so it is not read")
            if is_text:
                added = await asyncio.to_thread(changelog_additions, before, after, packages)
                entries = added.news_at(month.end(recording.config.zone))
                await db.write(_save_changelog, repo, month, f"{start}..{end}", entries, recording.now())


async def record_changelog_lines(recording: Recording) -> None:
    repo = recording.repo
    if not (changes := await recording.db.read(change_queries.without_lines, repo)):
        return
    async with recording.optional("changelog lines", "changelog lines are not tied to their changes"):
        while changes:
            added = await _read_fragments(recording, changes)
            additions = await _add_changelog(recording, changes, added)
            lines = await asyncio.to_thread(_lines, changes, added, additions)
            await recording.record(Writer.set_lines, lines)
            changes = await recording.db.read(change_queries.without_lines, repo)


async def record_advisories(recording: Recording) -> None:
    """An unreleased security fix is told only once its advisory is published, of which no webhook tells us."""
    db, repo, now = recording.db, recording.repo, recording.now()
    reading = await recording.reading()
    is_public = repo.visibility == "public"
    changes = await db.read(change_queries.naming_advisories, repo, now - _ADVISORIES_AWAITED) if is_public else {}
    published = set(reading.advisories or ())
    if not (awaited := await asyncio.to_thread(_awaiting, changes, published)):
        if reading.advisories_due_at:
            await db.write(repositories.change_reading, repo.id, advisories_due_at=None)
        return

    def save(writer: Writer, found: set[str]) -> None:
        due = now + _ADVISORIES_EVERY
        repositories.change_reading(writer.connection, repo.id, advisories=sorted(found), advisories_due_at=due)
        if found != published:
            for row in writer.rows_of(awaited).values():
                writer.touched.add(row)

    async with recording.optional("advisories", "its published advisories are not known"):
        await recording.record(save, await read_published_advisories(recording.client, repo.name))


def _awaiting(changes: Mapping[str, Change], published: set[str]) -> list[str]:
    """The keys of those that name an advisory which is not known to be published."""
    texts = {key: "\n\n".join([each.title, each.body, *each.changelog_lines]) for key, each in changes.items()}
    return [key for key, text in texts.items() if not published.issuperset(advisories_in(text))]


async def _read_fragments(recording: Recording, changes: Mapping[str, Change]) -> dict[str, dict[str, str]]:
    """For each change, by path, the text of those that it added."""
    written = {key: notes_files(file for file in each.files if not file.deleted) for key, each in changes.items()}
    places = {key: [(changes[key].sha, path) for path in paths if is_fragment(path)] for key, paths in written.items()}
    texts = await recording.reader.files(place for own in places.values() for place in own)
    return {key: {path: text_of(texts[sha, path]) for sha, path in own} for key, own in places.items()}


async def _add_changelog(
    recording: Recording, changes: Mapping[str, Change], added: dict[str, dict[str, str]]
) -> Additions:
    """Returns the entries that these changes wrote. One blame tells of them all, where each patch costs a request."""
    repo = recording.repo
    path = (await recording.reading()).changelog_path
    writers = {key: each for key, each in changes.items() if not each.branch and path in notes_files(each.files)}
    if not path or not writers:
        return Additions()
    landed = await recording.db.read(change_queries.commits_of, repo.id, writers)
    keys = {commit.sha: key for key, change in writers.items() for commit in change.branch_commits}
    keys |= {sha: key for key, change in writers.items() for sha in (change.sha, *landed.get(key, ()))}
    runs = await read_blame(recording.client, repo.node_id, list(writers.values())[-1].sha, path)
    for sha, text in runs:
        if key := keys.get(sha):
            added[key][path] = added[key].get(path, "") + text
    before, after = "".join(text for sha, text in runs if sha not in keys), "".join(text for _, text in runs)
    return await asyncio.to_thread(changelog_additions, before, after, await recording.packages())


def _lines(
    changes: Mapping[str, Change], added: Mapping[str, Mapping[str, str]], additions: Additions
) -> dict[str, tuple[str, ...]]:
    return {
        key: lines_added(own, additions.news_at(changes[key].landed_at)) if own else () for key, own in added.items()
    }


def _unread_spans(
    connection: Connection, repo: Repo, since: datetime, now: datetime
) -> list[tuple[Month, str, str, str]]:
    path, config = repositories.reading(connection, repo.id).changelog_path, config_of(connection, repo)
    if not path or not config:
        return []
    first = Month.of(since + outdated_posts.WIDEST_OFFSET * 2, UTC)
    last = Month.of(now, config.zone) - 1
    read = {row.span for row in change_queries.changelog_rows(connection, [repo.id], str(first), str(last))}
    spans = []
    for month in first.through(last):
        before = commits.last_before(connection, repo.id, month.start(config.zone))
        after = commits.last_before(connection, repo.id, month.end(config.zone))
        if before and after and before != after and f"{before}..{after}" not in read:
            spans.append((month, path, before, after))
    return spans


def _save_changelog(
    connection: Connection, repo: Repo, month: Month, span: str, entries: tuple[str, ...], now: datetime
) -> None:
    change_queries.save_changelog(connection, repo.id, str(month), span, entries)
    persons = change_queries.accounts_in(connection, repo.installation_id, [repo.id], *outdated_posts.around(month))
    outdated_posts.recheck_work(connection, repo, outdated_posts.periods_over([month]), persons, now)

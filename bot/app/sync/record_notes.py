"""Reading what maintainers wrote for users: each release's notes, and each change's own lines in them."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.app.sync.recording import Recording
from bot.domain.change import Change, Release
from bot.github.file_texts import read_blame, read_texts
from bot.github.releases import list_paths, read_descriptions
from bot.github.repository_facts import read_published_advisories
from bot.history.release_tags import package_of
from bot.store import change_queries, releases, repositories
from bot.store.changes import Touched, rows_of
from bot.text.changelogs import added_entries
from bot.text.descriptions import advisories_in
from bot.text.release_notes import is_fragment, lines_added, notes_files, notes_paths, pages_of_release, release_notes

_ADVISORIES_AWAITED = timedelta(days=183)
_ADVISORIES_EVERY = timedelta(hours=1)


async def record_release_notes(recording: Recording, stale_since: datetime | None = None) -> None:
    """Those of all the wanted history at once: they are mostly in the same few files."""
    repo = recording.repo
    started = recording.deployment.now()
    wanted = await recording.deployment.db.read(releases.needing_notes, repo, repo.wanted_since, stale_since)
    if not wanted:
        return
    async with recording.optional("release notes", "release notes are not read"):
        await recording.record_evidence(releases.save_notes, repo.id, await _notes(recording, wanted), started)


async def record_changelog_lines(recording: Recording) -> None:
    repo = recording.repo
    if not (changes := await recording.deployment.db.read(change_queries.without_lines, repo)):
        return
    async with recording.optional("changelog lines", "changelog lines are not tied to their changes"):
        while changes:
            added: dict[str, dict[str, str]] = {key: {} for key in changes}
            await _add_fragments(recording, changes, added)
            entries = await _add_changelog(recording, changes, added)
            lines = await asyncio.to_thread(_lines, added, entries)
            await recording.record_evidence(change_queries.set_lines, repo.id, lines)
            changes = await recording.deployment.db.read(change_queries.without_lines, repo)


async def record_advisories(recording: Recording) -> None:
    """An unreleased security fix is told only once its advisory is published, of which no webhook tells us."""
    db, repo, now = recording.deployment.db, recording.repo, recording.deployment.now()
    reading = await recording.reading()
    is_public = repo.visibility == "public"
    changes = await db.read(change_queries.naming_advisories, repo, now - _ADVISORIES_AWAITED) if is_public else {}
    published = set(reading.advisories or ())
    if not (awaited := await asyncio.to_thread(_awaiting, changes, published)):
        if reading.advisories_due_at:
            await db.write(repositories.change_reading, repo.id, advisories_due_at=None)
        return

    def save(connection: Connection, found: set[str], touched: Touched) -> None:
        due = now + _ADVISORIES_EVERY
        repositories.change_reading(connection, repo.id, advisories=sorted(found), advisories_due_at=due)
        if found != published:
            for row in rows_of(connection, repo.id, awaited).values():
                touched.add(row)

    async with recording.optional("advisories", "its published advisories are not known"):
        await recording.record(save, await read_published_advisories(recording.client, repo.name))


def _awaiting(changes: Mapping[str, Change], published: set[str]) -> list[str]:
    """The keys of those that name an advisory which is not known to be published."""
    texts = {key: "\n\n".join([each.title, each.body, *each.changelog_lines]) for key, each in changes.items()}
    return [key for key, text in texts.items() if not published.issuperset(advisories_in(text))]


async def _notes(recording: Recording, wanted: Sequence[Release]) -> dict[str, tuple[str, ...]]:
    client = recording.client
    repo = recording.repo
    head = (await recording.reading()).head or wanted[-1].sha
    paths = notes_paths(await list_paths(client, repo.name, head))
    notes: dict[str, tuple[str, ...]] = {each.tag: () for each in wanted}
    # A maintenance release may be written up only on its own branch.
    for commit in (head, None):
        pages = [
            (each.tag, commit or each.sha, path)
            for each in wanted
            if not notes[each.tag]
            for path in pages_of_release(paths, each.tag, package_of(each.tag))
        ]
        texts = await read_texts(client, repo.node_id, [(sha, path) for _, sha, path in pages])
        for tag, sha, path in pages:
            notes[tag] = notes[tag] or await asyncio.to_thread(release_notes, tag, path, texts[sha, path])
    tags = [tag for tag, found in notes.items() if not found]
    for tag, text in zip(tags, await read_descriptions(client, repo.node_id, tags), strict=True):
        notes[tag] = await asyncio.to_thread(release_notes, tag, "", text)
    return notes


async def _add_fragments(recording: Recording, changes: Mapping[str, Change], added: dict[str, dict[str, str]]) -> None:
    fragments = [
        (key, change.sha, path)
        for key, change in changes.items()
        for path in notes_files(file for file in change.files if not file.deleted)
        if is_fragment(path)
    ]
    texts = await read_texts(recording.client, recording.repo.node_id, [(sha, path) for _, sha, path in fragments])
    for key, sha, path in fragments:
        added[key][path] = texts[sha, path]


async def _add_changelog(
    recording: Recording, changes: Mapping[str, Change], added: dict[str, dict[str, str]]
) -> tuple[str, ...]:
    """Returns the entries that these changes wrote. One blame tells of them all, where each patch costs a request."""
    repo = recording.repo
    path = (await recording.reading()).changelog_path
    writers = {key: each for key, each in changes.items() if not each.branch and path in notes_files(each.files)}
    if not path or not writers:
        return ()
    landed = await recording.deployment.db.read(change_queries.commits_of, repo.id, writers)
    keys = {commit.sha: key for key, change in writers.items() for commit in change.branch_commits}
    keys |= {sha: key for key, change in writers.items() for sha in (change.sha, *landed.get(key, ()))}
    runs = await read_blame(recording.client, repo.node_id, list(writers.values())[-1].sha, path)
    for sha, text in runs:
        if key := keys.get(sha):
            added[key][path] = added[key].get(path, "") + text
    before = "".join(text for sha, text in runs if sha not in keys)
    return await asyncio.to_thread(added_entries, before, "".join(text for _, text in runs))


def _lines(added: Mapping[str, Mapping[str, str]], entries: Sequence[str]) -> dict[str, tuple[str, ...]]:
    return {key: lines_added(own, entries) for key, own in added.items()}

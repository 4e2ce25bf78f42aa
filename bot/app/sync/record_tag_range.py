"""Reading what the digest of a range of tags needs, beyond what every digest does."""

import asyncio
from datetime import datetime

from bot.app.sync.read_repository import want_since
from bot.app.sync.record_changes import CommitRecorder, Recorder
from bot.app.sync.record_notes import record_release_notes
from bot.app.sync.record_releases import Graph, fetch_graph
from bot.app.sync.recording import Recording
from bot.app.tag_ranges import FURTHEST_BACK, StoredRange, stored_range
from bot.domain.tag_range import TagRange
from bot.history.commits import Branch, moment, reachable
from bot.history.release_range import find_ends
from bot.store import commits, releases


async def trace(recording: Recording, asked: TagRange) -> StoredRange:
    """Fetches the ancestry of both ends, back to where they meet. Raises InputError."""
    db = recording.deployment.db
    repo = recording.repo
    ends = find_ends(asked, repo.name, await db.read(releases.of_repository, repo))
    tagged = [each for each in (ends.base, ends.last) if each]
    head = (await recording.reading()).head or ""
    tip = ends.last.sha if ends.last else head
    latest = max(each.published_at for each in tagged)

    def horizon(graph: Graph) -> datetime:
        apart = reachable(graph, [tip]) ^ reachable(graph, [ends.base.sha] if ends.base else [])
        times = [*(each.published_at for each in tagged), *(moment(graph[sha].time) for sha in apart)]
        return max(min(times), latest - FURTHEST_BACK)

    await fetch_graph(recording, tagged, horizon, {} if ends.last else {head: recording.deployment.now()})
    return await db.read(stored_range, repo, asked)


async def record_rest(recording: Recording, found: StoredRange) -> None:
    """Once the default branch is read that far back: the commits of a maintenance branch, and the notes."""
    db = recording.deployment.db
    repo = recording.repo
    last = found.difference.ends.last
    graph = await db.read(releases.graph, repo.id)
    if last and last.sha not in await asyncio.to_thread(reachable, graph, [(await recording.reading()).head or ""]):
        if not await db.read(commits.is_recorded, repo.id, last.sha):
            await CommitRecorder(recording).read_apart(Branch(commits.OF_A_TAG + last.tag, last.sha), found.start)
        await Recorder(recording).read_details(repo.read_since or found.start)
    await record_release_notes(recording)


async def prepare(recording: Recording, asked: TagRange) -> None:
    """Reads what it can at once, and leaves older history to the backfill. Raises InputError."""
    found = await trace(recording, asked)
    if recording.repo.is_read_since(found.start):
        await record_rest(recording, found)
    else:
        await recording.deployment.db.write(want_since, recording.repo.id, found.start, recording.deployment.now())

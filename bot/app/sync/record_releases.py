"""Which release first contains each recorded change, how far back a release goes, and what a range of tags holds."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import partial

from sqlalchemy import Connection

from bot.app.sync.recording import Recording
from bot.domain.change import Release
from bot.domain.period import Period, TagRange
from bot.errors import InputError
from bot.github.reader import deleted_tags, list_releases, read_ancestors
from bot.github.repository_facts import Snapshot
from bot.history.commits import Ancestor, moment, open_ends, reachable, stored_originals
from bot.history.ledger import Ledger, place
from bot.history.release_range import Difference, difference, find_ends
from bot.store import change_queries, releases, repositories
from bot.store.commits import Writer
from bot.store.rows import Repo

EARLIER_WORK_WITHIN = timedelta(days=183)
MOST_EARLIER_COMMITS = 1000
"""With `EARLIER_WORK_WITHIN`, the bound on what is read from before a period because a release in it contains it."""
FURTHEST_BACK = timedelta(days=3 * 366)
_CLOCK_SKEW = timedelta(minutes=5)
"""GitHub notes a pull request as merged at about the time of its commit."""
_RELEASE_LIST = "releases"
_MOST_COMPARED = 50
"""Each commit whose files or patch the ledger reads costs a request."""
_MOST_ROUNDS = 60
_STARTS_IN_A_ROUND = 10

Graph = dict[str, Ancestor]


async def record_release_list(
    recording: Recording, snapshot: Snapshot, started: datetime, recheck_since: datetime | None
) -> None:
    client, repo = recording.client, recording.repo
    known = {each.tag: each for each in await recording.releases()}
    listed_at = (await recording.reading()).releases_listed_at
    had_failed = _RELEASE_LIST in recording.gaps
    async with recording.optional(_RELEASE_LIST, "its releases are not listed"):
        since = listed_at and min(listed_at, recheck_since or listed_at)
        listing = await list_releases(client, repo, snapshot.first_pages, known, since)
        deleted = known.keys() - {each.release.tag for each in listing.releases}
        if edge := listing.reaches_back_to:
            missed = sorted(tag for tag in deleted if known[tag].published_at > edge)
            deleted = await deleted_tags(client, repo.node_id, missed)

        def save(writer: Writer) -> None:
            releases.save(writer, listing, deleted)
            repositories.change_reading(writer.connection, repo.id, releases_listed_at=started)
            if had_failed:
                writer.place_anew()

        await recording.record(save)


async def place_changes(recording: Recording, since: datetime) -> None:
    """Asks the ledger about the changes that are new, or whose repository's releases are. All are after `since`."""
    db, repo = recording.db, recording.repo
    if not (unplaced := await db.read(change_queries.without_release, repo)):
        return
    async with recording.optional("ledger", "it is not known which releases hold its changes"):
        ledger = await _ledger(recording, since)
        while unplaced:
            known, copies = set(ledger.files), len(ledger.equal_patches)
            found = await place(ledger, list(unplaced.values()), recording.reader, asyncio.to_thread, _MOST_COMPARED)
            files = {sha: own for sha, own in ledger.files.items() if sha not in known}
            if files or ledger.equal_patches[copies:]:
                await recording.record(releases.save_comparisons, files, ledger.equal_patches[copies:])
            if _RELEASE_LIST in recording.gaps:  # a release that we have not heard of may hold the others
                found = [each or None for each in found]
            await recording.record(Writer.set_releases, dict(zip(unplaced, found, strict=True)))
            unplaced = await db.read(change_queries.without_release, repo)
    if unplaced:
        await recording.record(Writer.doubt_unreleased)


async def start_of_releases(recording: Recording, start: datetime, end: datetime) -> datetime:
    """How far back to read, to have what the releases of that time contain. No later than `start`."""
    listed = await recording.releases()
    made = [each for each in listed[1:] if start <= each.published_at < end]  # nobody upgrades to a first release
    if not made:
        return start

    def horizon(graph: Graph) -> datetime:
        new = Ledger(recording.repo.name, graph, None, listed, partial(stored_originals, graph)).new_commits(made)
        times = sorted((moment(graph[sha].time) for sha in new), reverse=True)
        earlier = [time for time in times if start - EARLIER_WORK_WITHIN <= time < start][:MOST_EARLIER_COMMITS]
        return min(earlier, default=start)

    async with recording.optional("ancestry", "the earlier work in its releases is not read"):
        start = await asyncio.to_thread(horizon, await fetch_graph(recording, listed, horizon))
    return start


async def fetch_graph(
    recording: Recording,
    listed: Sequence[Release],
    horizon: Callable[[Graph], datetime],
    heads: Mapping[str, datetime] = {},
) -> Graph:
    """The stored ancestry, with all that these releases reach after the `horizon`, which may recede as it grows."""
    db, repo = recording.db, recording.repo
    graph = await db.read(releases.graph, repo.id)
    tips = {each.sha: int(each.published_at.timestamp()) for each in listed if each.sha}
    tips |= {sha: int(time.timestamp()) for sha, time in heads.items()}
    unreadable: set[str] = set()
    for _ in range(_MOST_ROUNDS):
        since = (await asyncio.to_thread(horizon, graph)).timestamp()
        ends = [sha for sha, time in open_ends(graph, tips) if time >= since and sha not in unreadable]
        if not (starts := ends[:_STARTS_IN_A_ROUND]):
            break
        found = await read_ancestors(recording.client, repo.node_id, starts)
        await db.write(releases.extend_graph, repo.id, found)
        graph |= found
        unreadable |= set(starts) - found.keys()
    return graph


async def _ledger(recording: Recording, since: datetime) -> Ledger:
    db, repo = recording.db, recording.repo
    listed = await recording.releases()
    graph = await fetch_graph(recording, listed, lambda _: since) if listed else {}
    head, originals = (await recording.reading()).head, partial(stored_originals, graph)
    ledger = await asyncio.to_thread(Ledger, repo.name, graph, head, listed, originals, knows_branch_commits=True)
    if on_branches := [each for each in listed if each.published_at >= since and ledger.is_on_a_branch(each)]:
        tags = {repo.id: {each.tag for each in on_branches}}
        noted = await db.read(releases.with_notes, {repo.id: repo}, (since, since), tags)
        await asyncio.to_thread(ledger.hear_notes, noted[repo.id])
        ledger.files = await db.read(releases.files_of_commits, repo.id)
    return ledger


@dataclass(frozen=True)
class StoredRange:
    difference: Difference
    start: datetime
    end: datetime
    """With `start`, it bounds the times of the commits and of the last release."""


def stored_range(connection: Connection, repo: Repo, asked: TagRange) -> StoredRange:
    """Raises InputError."""
    tags = releases.of_repository(connection, repo)
    ends = find_ends(asked, repo.name, tags)
    graph = releases.graph(connection, repo.id)
    tip = ends.last.sha if ends.last else repositories.reading(connection, repo.id).head or ""
    bases = [ends.base.sha] if ends.base else []
    new = reachable(graph, [tip]) - reachable(graph, bases)
    if any(sha not in graph for sha in (tip, *bases, *(parent for sha in new for parent in graph[sha].parents))):
        raise InputError(f"{asked} goes too far back to read from GitHub; `digestbot preview` reads it from a clone")
    found = difference(ends, tags, graph, tip, partial(stored_originals, graph))
    times = [moment(graph[sha].time) for sha in found.commits or [tip]]
    times += [ends.last.published_at] if ends.last else []
    return StoredRange(found, min(times) - _CLOCK_SKEW, max(times) + _CLOCK_SKEW)


def start_of(connection: Connection, repo: Repo, period: Period, zone: tzinfo) -> datetime | None:
    """None for a range of tags that cannot be found."""
    try:
        return stored_range(connection, repo, period).start if isinstance(period, TagRange) else period.start(zone)
    except InputError:
        return None


async def trace(recording: Recording, asked: TagRange) -> StoredRange:
    """Fetches the ancestry of both ends, back to where they meet. Raises InputError."""
    db, repo = recording.db, recording.repo
    ends = find_ends(asked, repo.name, await db.read(releases.of_repository, repo))
    tagged = [each for each in (ends.base, ends.last) if each]
    head = (await recording.reading()).head or ""
    tip = ends.last.sha if ends.last else head
    latest = max(each.published_at for each in tagged)

    def horizon(graph: Graph) -> datetime:
        apart = reachable(graph, [tip]) ^ reachable(graph, [ends.base.sha] if ends.base else [])
        times = [*(each.published_at for each in tagged), *(moment(graph[sha].time) for sha in apart)]
        return max(min(times), latest - FURTHEST_BACK)

    await fetch_graph(recording, tagged, horizon, {} if ends.last else {head: recording.now()})
    return await db.read(stored_range, repo, asked)

"""Which release first contains each recorded change, and how far back a release's changes go."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta

from bot.app.sync.recording import Recording
from bot.domain.change import Change, Release
from bot.github.releases import read_ancestors
from bot.history.clean_values import moment
from bot.history.commits import Ancestor, open_ends, reachable
from bot.history.first_release import RETIRED_AFTER, FirstReleases
from bot.store import change_queries, releases

FURTHEST_BACK = timedelta(days=183)
MOST_EARLIER_COMMITS = 1000
"""With `FURTHEST_BACK`, the bound on what is read from before a period because a release in it contains it."""
_MOST_ROUNDS = 60
_STARTS_IN_A_ROUND = 10

Graph = dict[str, Ancestor]


async def place_changes(recording: Recording, since: datetime) -> None:
    """`since` is how far back changes are recorded."""
    db = recording.deployment.db
    repo = recording.repo
    if not (unplaced := await db.read(change_queries.without_release, repo)):
        return
    async with recording.optional("ledger", "it is not known which releases hold its changes"):
        first = await _first_releases(recording, since)
        while unplaced:
            found = await asyncio.to_thread(_placed, first, unplaced)
            await recording.record_evidence(change_queries.set_releases, repo.id, found)
            unplaced = await db.read(change_queries.without_release, repo)


async def start_of_releases(recording: Recording, start: datetime, end: datetime) -> datetime:
    """How far back to read, to have what the releases of that time contain. No later than `start`."""
    listed = await recording.deployment.db.read(releases.of_repository, recording.repo)
    made = [each for each in listed[1:] if start <= each.published_at < end]  # nobody upgrades to a first release
    if not made:
        return start

    def horizon(graph: Graph) -> datetime:
        new = FirstReleases(recording.repo.name, graph, listed, start - RETIRED_AFTER).commits_of(made)
        times = sorted((moment(graph[sha].time) for sha in new), reverse=True)
        earlier = [time for time in times if start - FURTHEST_BACK <= time < start][:MOST_EARLIER_COMMITS]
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
    db = recording.deployment.db
    repo = recording.repo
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


async def _first_releases(recording: Recording, since: datetime) -> FirstReleases:
    name = recording.repo.name
    listed = await recording.deployment.db.read(releases.of_repository, recording.repo)
    graph = await fetch_graph(recording, listed, lambda _: since) if listed else {}
    reading = await recording.reading()
    tips = [reading.head or "", *(reading.other_branches or {}).get("tips", {}).values()]

    def find() -> FirstReleases:
        first = FirstReleases(name, graph, listed, since - RETIRED_AFTER)
        first.add_copies({sha: graph[sha].originals for sha in graph.keys() - reachable(graph, tips)})
        return first

    return await asyncio.to_thread(find)


def _placed(first: FirstReleases, changes: Mapping[str, Change]) -> dict[str, list[Release] | None]:
    return {key: first.of(change) for key, change in changes.items()}

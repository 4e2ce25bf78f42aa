"""What the stored ancestry shows a range of tags to hold."""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import partial

from sqlalchemy import Connection

from bot.domain.period import Period
from bot.domain.tag_range import TagRange
from bot.errors import InputError
from bot.history.commits import moment, reachable, stored_originals
from bot.history.release_range import Difference, difference, find_ends
from bot.store import releases, repositories
from bot.store.rows import Repo

FURTHEST_BACK = timedelta(days=3 * 366)
_CLOCK_SKEW = timedelta(minutes=5)
"""GitHub notes a pull request as merged at about the time of its commit."""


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

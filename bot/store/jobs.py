"""What is due. A job is a row, so asking for one commits together with its cause."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, case, delete, func, select, text, update

from bot.store.database import Rows, insert, same_row, upsert
from bot.store.rows import SET_ASIDE_AFTER, Job
from bot.store.tables import holds, installations, jobs

APP = 0
"""The installation id of jobs that belong to none."""


class Lane(NamedTuple):
    places: int
    """How many of its jobs one installation may have running."""
    queue: str
    kinds: tuple[str, ...]


LANES = {
    "reaction": Lane(2, "quick", ("acknowledge",)),
    "command": Lane(4, "commands", ("answer",)),
    "consult": Lane(2, "consults", ("consult",)),
    "privacy": Lane(1, "quick", ("retract", "retract_found")),
    "listen": Lane(1, "ordinary", ("listen",)),
    "watch": Lane(1, "ordinary", ("account", "survey", "discover")),
    "read": Lane(2, "ordinary", ("recover", "tidy", "sync", "plan")),
    "edit": Lane(4, "editor", ("edit",)),
    "write": Lane(3, "ordinary", ("publish",)),  # while two are built, a third is fetched or saved
    "send": Lane(4, "ordinary", ("send",)),
    "search": Lane(1, "ordinary", ("search", "verify")),
    "history": Lane(1, "ordinary", ("backfill",)),
    "analysis": Lane(2, "ordinary", ("analyse",)),
}
"""The most pressing first."""
LANE_OF = {kind: name for name, lane in LANES.items() for kind in lane.kinds}
_ROWS = Rows(Job, jobs, "not_before", "target")
first = _ROWS.first
_IN_LANE = select(jobs).filter_by(installation_id=bindparam("id"), lane=bindparam("lane"))
_NEXT = _IN_LANE.where(jobs.c.not_before <= bindparam("now")).order_by("not_before", "target").limit(bindparam("n"))
_AFRESH = update(jobs).values(failures=0, error=None)
_HELD = select(holds.c.installation_id, holds.c.lane).where(holds.c.until > bindparam("now"))
_BUSY = select(jobs.c.installation_id, jobs.c.lane).where(jobs.c.not_before <= bindparam("now")).except_(_HELD)
_SEARCHING = select(jobs.c.installation_id).where(jobs.c.kind == "search", jobs.c.failures < SET_ASIDE_AFTER).distinct()


def enqueue(
    connection: Connection,
    kind: str,
    targets: Iterable[object],
    installation: int,
    at: datetime,
    delivery: str | None = None,
) -> None:
    """Duplicates collapse. A job that is running now will run once more."""
    common = {"kind": kind, "installation_id": installation, "lane": LANE_OF[kind], "version": 0, "failures": 0}
    rows = [common | {"target": each, "not_before": at, "delivery": delivery} for each in sorted({*map(str, targets)})]
    if not rows:
        return
    statement = insert(connection, jobs)
    new = statement.excluded
    # A failing job keeps its back-off, unless a person is waiting for it.
    sooner = (new.not_before < jobs.c.not_before) & (
        (jobs.c.failures == 0) | (jobs.c.lane == "reaction") | (jobs.c.lane == "command")
    )
    updates = {
        "version": jobs.c.version + 1,
        "not_before": case((sooner, new.not_before), else_=jobs.c.not_before),
        "installation_id": new.installation_id,
        "delivery": new.delivery,
    }
    connection.execute(statement.on_conflict_do_update(index_elements=["kind", "target"], set_=updates), rows)


def get(connection: Connection, kind: str, target: str) -> Job | None:
    return first(connection, kind=kind, target=target)


def busy_lanes(connection: Connection, now: datetime) -> set[tuple[int, str]]:
    """The installations and lanes that have a job due, less those that wait for a limit or a search."""
    lanes = {(id_, lane) for id_, lane in connection.execute(_BUSY, {"now": now})}
    # An opt-out or a correction that the database has lost may stand under any post.
    waiting = connection.scalars(_SEARCHING) if lanes else ()
    return lanes - {(id_, lane) for id_ in waiting for lane in ("write", "send", "edit")}


def due_in(connection: Connection, installation: int, lane: str, now: datetime, limit: int) -> list[Job]:
    return [Job(*row) for row in connection.execute(_NEXT, {"id": installation, "lane": lane, "now": now, "n": limit})]


def of_installation(connection: Connection, installation: int, *kinds: str) -> list[Job]:
    return _ROWS.where(connection, installation_id=installation, kind=list(kinds or LANE_OF))


def failing_without_installation(connection: Connection) -> list[Job]:
    return _ROWS.where(connection, jobs.c.failures > 0, jobs.c.installation_id.not_in(select(installations.c.id)))


def any_due_about_a_repository(connection: Connection, installation: int, now: datetime) -> bool:
    """Whether the digest of a repository is still to be edited or published."""
    theirs = jobs.c.installation_id == installation, jobs.c.lane.in_(["edit", "write"]), jobs.c.not_before <= now
    query = select(jobs.c.target).where(*theirs, jobs.c.target.startswith("repository:"))
    return connection.execute(query.limit(1)).first() is not None


def held_lanes(connection: Connection, now: datetime) -> dict[int, dict[str, datetime]]:
    """By installation, the lanes that wait for a limit, and until when."""
    held: dict[int, dict[str, datetime]] = {}
    for row in connection.execute(select(holds).where(holds.c.until > now)):
        held.setdefault(row.installation_id, {})[row.lane] = row.until
    return held


def handed_to_procrastinate(connection: Connection) -> list[dict[str, Any]]:
    """The arguments of each job that is queued or running there."""
    return list(connection.scalars(text("SELECT args FROM procrastinate_jobs WHERE status IN ('todo', 'doing')")))


def finish(connection: Connection, job: Job, again_at: datetime | None, soonest: datetime) -> None:
    """If it was asked for while it ran, it runs again at `soonest`."""
    unchanged = same_row(jobs, job) & (jobs.c.version == job.version)
    if again_at is None and connection.execute(delete(jobs).where(unchanged)).rowcount:
        return
    if not connection.execute(_AFRESH.where(unchanged).values(not_before=again_at or soonest, delivery=None)).rowcount:
        connection.execute(_AFRESH.where(same_row(jobs, job)).values(not_before=soonest))


def fail(connection: Connection, job: Job, error: str, again_at: datetime) -> None:
    failed = {"failures": job.failures + 1, "error": error, "not_before": again_at}
    connection.execute(update(jobs).where(same_row(jobs, job)).values(failed))


def postpone(connection: Connection, job: Job, until: datetime, lanes: Iterable[str]) -> None:
    connection.execute(update(jobs).where(same_row(jobs, job)).values(not_before=until))
    rows = [{"installation_id": job.installation_id, "lane": lane, "until": until} for lane in sorted(lanes)]
    upsert(connection, holds, rows, newer="until")


def retry_failed(connection: Connection, now: datetime) -> int:
    return connection.execute(_AFRESH.where(jobs.c.failures > 0).values(not_before=now)).rowcount


def resume(connection: Connection, installation: int, now: datetime) -> None:
    connection.execute(_AFRESH.filter_by(installation_id=installation).values(not_before=now))


def set_aside_targets(connection: Connection, installation: int, *kinds: str) -> set[str]:
    theirs = {"installation_id": installation, "kind": list(kinds), "lane": [LANE_OF[kind] for kind in kinds]}
    return {job.target for job in _ROWS.where(connection, jobs.c.failures >= SET_ASIDE_AFTER, **theirs)}


def count_waiting(connection: Connection, now: datetime) -> dict[str, int]:
    states = {"due": jobs.c.not_before <= now, "set_aside": jobs.c.failures >= SET_ASIDE_AFTER}
    return {state: connection.scalar(select(func.count()).where(test)) or 0 for state, test in states.items()}

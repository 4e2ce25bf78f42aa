"""The sweep: every second, and when it is woken, it turns webhooks into jobs and hands those that are due to a runner.

Each installation has a few places in each lane, so none can crowd out another.
"""

import asyncio
import contextvars
import logging
import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from sqlalchemy import Connection

from bot.app.due_messages import doubt_after_restore, offer_newest
from bot.app.run_job import start_of
from bot.app.runtime import Runtime
from bot.domain.github_records import Hint
from bot.logs import first_line
from bot.store import comment_requests, installations, jobs, posts, repositories, webhook_events
from bot.store.rows import series_of

_WHEN_IDLE = ("history", "analysis")
_AHEAD_OF_HISTORY = ("watch", "read", "write")
_LOOK_PAST = 20
QUEUES = {"quick": 8, "commands": 8, "ordinary": 8, "editor": 8, "consults": 4}
"""How many jobs of each a process runs at once."""
BATCH = 1000
_log = logging.getLogger(__name__)
GRACE = 4
"""Seconds that running jobs get to finish when the process stops."""
_FLOOD = 5
"""So many webhooks within the length of a pause."""
_INTAKE_PAUSE = 0.2


@dataclass(frozen=True)
class Ticket:
    kind: str
    target: str
    installation: int

    @property
    def lane(self) -> str:
        return jobs.LANE_OF[self.kind]

    @property
    def queue(self) -> str:
        return jobs.LANES[self.lane].queue

    @property
    def lock(self) -> str:
        """No two jobs with one lock run at the same time."""
        if self.kind in ("publish", "retract", "answer"):
            return f"post:{series_of(self.target)}"
        if self.kind in ("sync", "backfill"):
            return f"repository:{self.target}"
        return f"{self.kind}:{self.target}"

    def may_run_beside(self, other: "Ticket") -> bool:
        """In one lane. A digest links to those of the scopes before its own, and a notice counts the open ones."""
        scopes = {each.target.partition(":")[0] for each in (self, other)}
        return self.lane != "write" or scopes in ({"repository"}, {"contributor"})


def next_tickets(connection: Connection, now: datetime, active: Collection[Ticket]) -> list[Ticket]:
    busy = jobs.busy_lanes(connection, now)
    locks = {ticket.lock for ticket in active}
    chosen = []
    for installation, lane in sorted(busy, key=lambda pair: (list(jobs.LANES).index(pair[1]), pair[0])):
        places = jobs.LANES[lane].places
        running = [ticket for ticket in active if (ticket.installation, ticket.lane) == (installation, lane)]
        must_yield = lane in _WHEN_IDLE and any((installation, other) in busy for other in _AHEAD_OF_HISTORY)
        if len(running) >= places or must_yield:
            continue
        due = jobs.due_in(connection, installation, lane, now, places + _LOOK_PAST)
        # Other digests start from the editor's findings about repositories.
        if lane == "edit" and jobs.any_due_about_a_repository(connection, installation, now):
            due = [job for job in due if job.target.startswith("repository:")]
        for ticket in (Ticket(job.kind, job.target, installation) for job in due):
            if ticket.lock in locks:
                continue
            if len(running) >= places or not all(map(ticket.may_run_beside, running)):
                break
            locks.add(ticket.lock)
            running.append(ticket)
            chosen.append(ticket)
    return chosen


def take_in(connection: Connection, runtime: Runtime) -> int:
    """Returns how many events it took."""
    taken = webhook_events.take(connection, BATCH)
    for hint, delivery in {hint: delivery for delivery, hint in taken.items()}.items():
        if job := _job_for(connection, hint):
            jobs.enqueue(connection, job[0], [job[1]], hint.installation, start_of(job[0], runtime), delivery)
    return len(taken)


def _job_for(connection: Connection, hint: Hint) -> tuple[str, object] | None:
    if hint.job == "account" or not installations.get(connection, hint.installation):
        return "account", hint.installation
    if hint.comment:
        # Kept even with no post: we may not have learnt yet that this thread is ours.
        comment_requests.add(connection, hint.installation, hint.comment)
        post = posts.first(connection, node_id=hint.comment.thread)
        return ("acknowledge", post.key) if post and post.installation_id == hint.installation else None
    repo = repositories.get(connection, hint.repository) if hint.repository else None
    return ("sync", repo.id) if repo and repo.installation_id == hint.installation else ("survey", hint.installation)


def catch_up(connection: Connection, now: datetime) -> None:
    """At a start, whatever happened meanwhile is looked for."""
    doubt_after_restore(connection, now)
    for kind in ("discover", "recover", "tidy"):
        jobs.enqueue(connection, kind, ["app"], jobs.APP, now)
    for installation in installations.every(connection):
        for kind in ("survey", "listen"):
            jobs.enqueue(connection, kind, [installation.id], installation.id, now)
        offer_newest(connection, installation.id, now, "refused")  # the channel's settings may be mended
        repos = repositories.of_installation(connection, installation.id)
        jobs.enqueue(connection, "search", repos, installation.id, now)


class Runner(Protocol):
    async def open(self) -> None: ...

    async def active(self) -> Collection[Ticket] | None:
        """What is queued or running anywhere. None while this process may not start jobs."""

    async def start(self, ticket: Ticket) -> None: ...

    async def close(self) -> None: ...


class Sweep:
    def __init__(self, runtime: Runtime, runner: Runner, scheduler: AsyncIOScheduler) -> None:
        self._runtime = runtime
        self._runner = runner
        self._task: asyncio.Task[None] | None = None
        self._last_events = deque[float](maxlen=_FLOOD)
        self._wanted = self._closed = self._failing = False
        scheduler.add_job(self._on_schedule, "interval", seconds=1, misfire_grace_time=None)

    def wake(self) -> None:
        self._wanted = True
        if not self._closed and (not self._task or self._task.done()):
            self._task = asyncio.create_task(self._run(), context=contextvars.Context())

    def close(self) -> None:
        self._closed = True
        if self._task:
            self._task.cancel()

    async def once(self) -> int:
        """Returns how many events it took in."""
        db = self._runtime.db
        now = self._runtime.now
        taken = 0
        if await db.read(webhook_events.any_pending):
            taken = await db.write(take_in, self._runtime)
        if await db.read(jobs.busy_lanes, now()) and (active := await self._runner.active()) is not None:
            for ticket in await db.read(next_tickets, now(), active):
                await self._runner.start(ticket)
        return taken

    async def _on_schedule(self) -> None:
        self.wake()

    async def _run(self) -> None:
        while self._wanted:
            self._wanted = False
            try:
                taken = await self.once()
            except Exception as error:
                if not self._failing:
                    _log.error("the sweep is failing, and will keep trying: %s", first_line(error))
                self._failing = True
                return
            self._failing = False
            self._last_events.extend([now := time.monotonic()] * taken)
            if taken == BATCH:
                self._wanted = True
            elif len(self._last_events) == _FLOOD and now - self._last_events[0] < _INTAKE_PAUSE:
                # A sweep costs several times what a delivery does, and the next delivery waits for its commit.
                await asyncio.sleep(_INTAKE_PAUSE)

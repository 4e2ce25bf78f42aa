"""Running jobs in this process with APScheduler, for SQLite."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from filelock import FileLock, Timeout

from bot.app.run_job import execute
from bot.app.runtime import Runtime
from bot.jobs.sweep import GRACE, QUEUES, Ticket


class LocalRunner:
    """Of several processes on one database file, the first runs the jobs and the others stand by."""

    def __init__(self, runtime: Runtime, scheduler: AsyncIOScheduler, database_file: Path) -> None:
        self._runtime = runtime
        self._scheduler = scheduler
        self._sole_runner = FileLock(f"{database_file}.lock", thread_local=False)
        self._places = {queue: asyncio.Semaphore(size) for queue, size in QUEUES.items()}
        self._active: set[Ticket] = set()
        self._tasks: set[asyncio.Task[object]] = set()
        self._closing = False

    async def open(self) -> None:
        with suppress(Timeout):
            self._sole_runner.acquire(blocking=False)

    async def active(self) -> Collection[Ticket] | None:
        if not self._sole_runner.is_locked:
            await self.open()
        return set(self._active) if self._sole_runner.is_locked else None

    async def start(self, ticket: Ticket) -> None:
        self._active.add(ticket)
        self._scheduler.add_job(self._run, args=[ticket], misfire_grace_time=None)

    async def close(self) -> None:
        self._closing = True
        if self._tasks:
            _, unfinished = await asyncio.wait(self._tasks, timeout=GRACE)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
        self._sole_runner.release(force=True)

    async def _run(self, ticket: Ticket) -> None:
        task = asyncio.current_task()
        assert task
        self._tasks.add(task)
        try:
            # APScheduler would log a cancelled job as a crash.
            with suppress(asyncio.CancelledError):
                async with self._places[ticket.queue]:
                    if not self._closing:
                        await execute(self._runtime, ticket.kind, ticket.target)
        finally:
            self._tasks.discard(task)
            self._active.discard(ticket)
            self._runtime.wake()

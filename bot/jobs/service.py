"""The running app behind the web routes: its database, and its jobs once it has an App's credentials."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import AsyncExitStack, suppress
from datetime import UTC
from pathlib import Path
from typing import Self

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from filelock import FileLock, Timeout

from bot import logs
from bot.app.operate.admin_links import Tokens
from bot.app.run_job import execute
from bot.app.runtime import Clock, Runtime, real_time
from bot.app.sync.follow_installations import require_same_app
from bot.config.settings import Settings
from bot.errors import InputError
from bot.github.auth import App
from bot.github.client import open_session
from bot.jobs.build_pool import BuildPool
from bot.jobs.sweep import GRACE, QUEUES, Runner, Sweep, Ticket, catch_up
from bot.store.migrate import open_database

_log = logging.getLogger(__name__)
_LOOK_FOR_A_MODEL = 30
"""Seconds. A worker that shares DATA_DIR learns this way what was chosen on the admin page."""


class LocalRunner:
    """Runs jobs with APScheduler, for SQLite. Of several processes on one file, all but the first stand by."""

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
        await self.open()
        return set(self._active) if self._sole_runner.is_locked else None

    async def start(self, ticket: Ticket) -> None:
        self._active.add(ticket)
        self._scheduler.add_job(self._run, args=[ticket], misfire_grace_time=None)

    async def close(self) -> None:
        self._closing = True
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*self._tasks, return_exceptions=True), GRACE)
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


class Service:
    def __init__(self, settings: Settings, now: Clock = real_time, *, pool: BuildPool | None = None) -> None:
        self.settings = settings
        self.now = now
        self._pool = pool
        self.sweep: Sweep | None = None
        self._exits = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with self._exits:
            self.db = await asyncio.to_thread(open_database, self.settings.database_url)
            self._exits.callback(self.db.close)
            self.tokens = await self.db.write(Tokens)
            self._http = await self._exits.enter_async_context(open_session())
            self._take(self.settings)
            if self.settings.configured:
                await self.configure(self.settings)
            self._exits = self._exits.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    async def configure(self, settings: Settings) -> None:
        """Start working as the App that these settings name."""
        assert settings.app_id
        await self.db.read(require_same_app, settings.app_id)
        logs.hide_secrets(settings)
        self._take(settings)
        scheduler = AsyncIOScheduler(timezone=UTC)
        runner = self._runner(scheduler)
        await self.db.write(catch_up, self.now())
        await runner.open()
        self.sweep = Sweep(self.runtime, runner, scheduler)
        scheduler.add_job(self.follow_saved_model, "interval", seconds=_LOOK_FOR_A_MODEL, misfire_grace_time=None)
        scheduler.start()
        self._exits.callback(scheduler.shutdown, wait=False)
        self._exits.push_async_callback(runner.close)
        self._exits.callback(self.sweep.close)
        self.wake()

    async def follow_saved_model(self) -> None:
        try:
            self.runtime.settings = self.settings = self.settings.with_model()
        except InputError as error:
            _log.warning("the model stays as it is: %s", error)
        logs.hide_secrets(self.settings)

    def wake(self) -> None:
        if self.sweep:
            self.sweep.wake()

    def _take(self, settings: Settings) -> None:
        self.settings = settings
        self.runtime = Runtime(settings, self.db, App(self._http, settings), self.wake, now=self.now, pool=self._pool)

    def _runner(self, scheduler: AsyncIOScheduler) -> Runner:
        if self.db.file:
            return LocalRunner(self.runtime, scheduler, self.db.file)
        from bot.jobs.procrastinate_runner import SharedRunner  # needs the postgres extra

        return SharedRunner(self.runtime, scheduler)

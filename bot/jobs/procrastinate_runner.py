"""Running jobs on any number of processes with Procrastinate, for PostgreSQL.

Our own table says what is due and when to retry. Procrastinate holds only what may run now, because a job that it
has scheduled for later would block its whole lock.
"""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException
from procrastinate.jobs import Status
from procrastinate.worker import Worker

from bot.app.run_job import execute
from bot.app.runtime import Runtime
from bot.jobs.sweep import GRACE, QUEUES, Ticket
from bot.logs import first_line
from bot.store import jobs

_log = logging.getLogger(__name__)
_TASK = "digestbot.job"
_RESTART_AFTER = 1


class SharedRunner:
    def __init__(self, runtime: Runtime, scheduler: AsyncIOScheduler) -> None:
        self._runtime = runtime
        self._timeout = runtime.settings.worker_timeout
        url = runtime.db.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
        self._app = App(connector=PsycopgConnector(conninfo=url, min_size=1, max_size=4, timeout=5))
        self._app.task(name=_TASK, pass_context=True)(self._run)
        self._workers: dict[str, Worker] = {}
        self._loops: list[asyncio.Task[None]] = []
        self._running: set[int | None] = set()
        self._suspects: set[int | None] = set()
        self._closing = False
        scheduler.add_job(self._release_abandoned, "interval", seconds=self._timeout / 3, misfire_grace_time=None)

    async def open(self) -> None:
        await self._app.open_async()
        self._loops = [asyncio.create_task(self._work(queue, size)) for queue, size in QUEUES.items()]

    async def active(self) -> Collection[Ticket]:
        rows = await self._runtime.db.read(jobs.handed_to_procrastinate)
        return {Ticket(**arguments) for arguments in rows}

    async def start(self, ticket: Ticket) -> None:
        once = f"{ticket.kind}:{ticket.target}"
        job = self._app.configure_task(_TASK, queue=ticket.queue, lock=ticket.lock, queueing_lock=once)
        with suppress(AlreadyEnqueued):
            await job.defer_async(**asdict(ticket))

    async def close(self) -> None:
        self._closing = True
        for worker in self._workers.values():
            worker.stop()
        await asyncio.wait(self._loops, timeout=GRACE + 1)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._app.close_async(), 1)

    async def _run(self, context: JobContext, kind: str, target: str, installation: int) -> None:
        self._running.add(context.job.id)
        try:
            await execute(self._runtime, kind, target)
        finally:
            self._running.discard(context.job.id)
            task = asyncio.current_task()
            assert task
            task.add_done_callback(lambda _: self._runtime.wake())

    async def _work(self, queue: str, concurrency: int) -> None:
        """A worker stops when it loses the database, so another is started."""
        while not self._closing:
            worker = self._workers[queue] = Worker(
                self._app,
                queues=[queue],
                concurrency=concurrency,
                fetch_job_polling_interval=1,
                shutdown_graceful_timeout=GRACE,
                delete_jobs="always",
                install_signal_handlers=False,
                update_heartbeat_interval=self._timeout / 5,
                stalled_worker_timeout=self._timeout,
            )
            try:
                await worker.run()
            except Exception as error:
                _log.warning("a worker stopped, and will be started again: %s", first_line(error))
            if not self._closing:
                await asyncio.sleep(_RESTART_AFTER)

    async def _release_abandoned(self) -> None:
        """Frees the locks of a dead worker's jobs, and of ours whose end was lost. The sweep then queues them anew."""
        manager = self._app.job_manager
        ours = {worker.worker_id for worker in self._workers.values()}
        with suppress(ConnectorException):
            stalled = {job.id for job in await manager.get_stalled_jobs(seconds_since_heartbeat=self._timeout)}
            doing = await manager.list_jobs_async(status="doing")
            suspects = (stalled | {job.id for job in doing if job.worker_id in ours}) - self._running
            # After the database was away, every worker looks dead until its next heartbeat.
            confirmed = suspects & self._suspects
            self._suspects = suspects
            for id_ in filter(None, confirmed):
                _log.warning("taking over a job whose worker fell silent")
                await manager.finish_job_by_id_async(id_, Status.FAILED, delete_job=True)

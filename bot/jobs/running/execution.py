"""Running one job, and recording how it ended."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot import logs, metrics
from bot.github.errors import GitHubError, NoAccess, Unavailable, Wait
from bot.jobs import stale
from bot.jobs.commands.acknowledge import acknowledge
from bot.jobs.commands.answer import answer
from bot.jobs.posting.plan import plan
from bot.jobs.posting.publish import publish, retract
from bot.jobs.reading.accounts import check_account, discover
from bot.jobs.reading.recovery import recover
from bot.jobs.reading.survey import survey
from bot.jobs.reading.sync import backfill, sync
from bot.jobs.running.intake import start_of, tidy
from bot.jobs.runtime import Outdated, Runtime
from bot.store import installations, jobs
from bot.store.jobs import Job

_log = logging.getLogger(__name__)

Handler = Callable[[Runtime, str], Awaitable[datetime | None]]
"""Takes a job's target, and returns when to run it again, if at all."""
HANDLERS: dict[str, Handler] = {
    "acknowledge": acknowledge,
    "answer": answer,
    "account": check_account,
    "survey": survey,
    "discover": discover,
    "recover": recover,
    "tidy": tidy,
    "sync": sync,
    "plan": plan,
    "publish": publish,
    "retract": retract,
    "backfill": backfill,
}
_RESTARTS = 3
_DAY = timedelta(days=1)


async def execute(runtime: Runtime, kind: str, target: str) -> None:
    """Does nothing unless the job is still due, so a runner may call it once too often."""
    try:
        job = await runtime.db.read(jobs.get, kind, target)
        if job and job.not_before <= runtime.now():
            with logs.context(job=kind, installation=job.installation_id or None, delivery=job.delivery):
                metrics.JOB_LAG.labels(kind).observe((runtime.now() - job.not_before).total_seconds())
                metrics.JOBS.labels(kind, await _attempt(runtime, job)).inc()
    except SQLAlchemyError as error:
        _log.error("the database failed during a %s job: %s", kind, first_line(error))
        # Its back-off could not be stored, so it is kept here.
        await asyncio.sleep(runtime.settings.retry_delay)


async def with_restarts(handler: Handler, runtime: Runtime, target: str) -> datetime | None:
    for _ in range(_RESTARTS):
        with suppress(Outdated):
            return await handler(runtime, target)
    return await handler(runtime, target)


def first_line(error: BaseException) -> str:
    return logs.redact(str(error).partition("\n")[0] or type(error).__name__)[:500]


async def _attempt(runtime: Runtime, job: Job) -> str:
    db = runtime.db
    installation = await db.read(installations.get, job.installation_id)
    if installation and installation.suspended and job.kind != "account":
        await db.write(jobs.postpone, job, runtime.now() + _DAY, ())
        return "suspended"
    try:
        again_at = await with_restarts(HANDLERS[job.kind], runtime, job.target)
    except Wait as wait:
        _log.info("%s", wait)
        await db.write(jobs.postpone, job, runtime.now() + timedelta(seconds=wait.seconds), _lanes_held(job, wait))
        return "postponed"
    except Exception as error:
        expected = isinstance(error, GitHubError | Outdated | SQLAlchemyError)
        _log.warning("%s %s failed: %s", job.kind, job.target, first_line(error), exc_info=not expected)
        await db.write(_fail, job, error, runtime.settings.retry_delay, runtime.now())
        return "failed"
    await db.write(jobs.finish, job, again_at, start_of(job.kind, runtime))
    return "done"


def _lanes_held(job: Job, wait: Wait) -> set[str]:
    """GitHub's limits stop all of an installation's work, and ours only one sort. A person's command always tries."""
    return ({job.lane} if wait.share else set(jobs.LANES.values())) - {"reaction", "command"}


def _fail(connection: Connection, job: Job, error: Exception, delay: float, now: datetime) -> None:
    pause = timedelta(seconds=delay * 2 ** min(job.failures, jobs.SET_ASIDE_AFTER))
    if job.failures + 1 >= jobs.SET_ASIDE_AFTER:
        pause = timedelta(hours=1) if isinstance(error, Unavailable) else _DAY
        if job.kind in ("sync", "backfill"):
            stale.replan(connection, job.installation_id, now)
    jobs.fail(connection, job, first_line(error), now + pause)
    if isinstance(error, NoAccess):
        jobs.enqueue(connection, "account", [job.installation_id], job.installation_id, now)

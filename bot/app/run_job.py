"""Running one job, and recording how it ended."""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot import logs, metrics
from bot.app import outdated_posts
from bot.app.answer.answer_job import acknowledge, answer, listen
from bot.app.answer.consult_job import consult
from bot.app.deliver.forgotten_posts import retract_found, search
from bot.app.deliver.publish_job import publish, retract
from bot.app.deliver.send_job import send
from bot.app.digests.edit_job import edit
from bot.app.operate.retry import verify
from bot.app.plan import plan
from bot.app.runtime import BuildFailed, Handler, Outdated, Runtime
from bot.app.sync.follow_installations import account, discover, recover, survey
from bot.app.sync.read_repository import analyse, backfill, sync
from bot.github.errors import GitHubError, NoAccess, Unavailable, Wait
from bot.logs import first_line
from bot.store import comment_requests, installations, jobs, webhook_events
from bot.store.rows import SET_ASIDE_AFTER, Job

_log = logging.getLogger(__name__)
_TIDY_EVERY = timedelta(hours=6)
_RESTARTS = 3


async def tidy(runtime: Runtime, _: str) -> datetime:
    now = runtime.now()
    await runtime.db.write(webhook_events.prune, now)
    await runtime.db.write(comment_requests.prune, now, webhook_events.KEPT_FOR)
    return now + _TIDY_EVERY


_READING = discover, account, recover, survey, sync, backfill, analyse, tidy
_DELIVERING = plan, search, edit, publish, send, verify, retract, retract_found
_ANSWERING = listen, acknowledge, consult, answer
HANDLERS: dict[str, Handler] = {each.__name__: each for each in (*_READING, *_DELIVERING, *_ANSWERING)}
"""Their names are stored, as the kinds of jobs."""
_DAY = timedelta(days=1)


async def execute(runtime: Runtime, kind: str, target: str, handler: Handler | None = None) -> Exception | None:
    """Returns what stopped the job. It does nothing unless that is still due, so a runner may call it too often."""
    try:
        job = await runtime.db.read(jobs.get, kind, target)
        if job and job.not_before <= runtime.now():
            with logs.context(job=kind, installation=job.installation_id or None, delivery=job.delivery):
                metrics.JOB_LAG.labels(kind).observe((runtime.now() - job.not_before).total_seconds())
                outcome, stopped_by = await _attempt(runtime, job, handler or HANDLERS[kind])
                metrics.JOBS.labels(kind, outcome).inc()
                return stopped_by
    except SQLAlchemyError as error:
        _log.error("the database failed during a %s job: %s", kind, first_line(error))
        # Its back-off could not be stored, so it is kept here.
        await asyncio.sleep(runtime.settings.retry_delay)
        return error
    return None


def start_of(kind: str, runtime: Runtime) -> datetime:
    """A merge sends several webhooks, and merges come in bursts. A short wait lets one reading serve them all."""
    return runtime.now() + timedelta(seconds=runtime.settings.retry_delay / 5 if kind == "sync" else 0)


async def _attempt(runtime: Runtime, job: Job, handler: Handler) -> tuple[str, Exception | None]:
    db = runtime.db
    installation = await db.read(installations.get, job.installation_id)
    if installation and installation.suspended and job.kind != "account":
        await db.write(jobs.postpone, job, runtime.now() + _DAY, ())
        return "suspended", None
    try:
        again_at = await _with_restarts(handler, runtime, job.target)
    except Wait as wait:
        _log.info("%s", wait)
        # GitHub's limits stop all of an installation's work, and ours only one sort. A person's command always tries.
        held = ({job.lane} if wait.share else set(jobs.LANES)) - {"reaction", "command", "consult"}
        await db.write(jobs.postpone, job, runtime.now() + timedelta(seconds=wait.seconds), held)
        return "postponed", wait
    except Exception as error:
        expected = isinstance(error, GitHubError | Outdated | BuildFailed | SQLAlchemyError)
        _log.warning("%s %s failed: %s", job.kind, job.target, first_line(error), exc_info=not expected)
        await db.write(_fail, job, error, runtime.settings.retry_delay, runtime.now())
        return "failed", error
    await db.write(jobs.finish, job, again_at, start_of(job.kind, runtime))
    return "done", None


async def _with_restarts(handler: Handler, runtime: Runtime, target: str) -> datetime | None:
    for _ in range(_RESTARTS):
        with suppress(Outdated):
            return await handler(runtime, target)
    return await handler(runtime, target)


def _fail(connection: Connection, job: Job, error: Exception, delay: float, now: datetime) -> None:
    pause = timedelta(seconds=delay * 2 ** min(job.failures, SET_ASIDE_AFTER))
    if job.failures + 1 >= SET_ASIDE_AFTER:
        pause = timedelta(hours=1) if isinstance(error, Unavailable) else _DAY
        if job.kind in ("sync", "backfill"):
            outdated_posts.replan(connection, job.installation_id, now)
    jobs.fail(connection, job, first_line(error), now + pause)
    if isinstance(error, NoAccess):
        jobs.enqueue(connection, "account", [job.installation_id], job.installation_id, now)

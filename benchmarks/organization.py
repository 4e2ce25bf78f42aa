"""A large organisation's month end and admin page, and those of one a tenth of its size.

python -m benchmarks.organization [MONTHS [DIVISOR]]

The changes are spread over MONTHS, 1 by default. A DIVISOR of 10 makes both organisations a tenth of the size.
Times and memory are those of the server and its pool together. Memory is the sum of the peaks of the processes
that live at one time, so shared libraries count in each.
"""

import asyncio
import gc
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, timedelta

from benchmarks import stored
from benchmarks.invented import invent
from benchmarks.machine import cpu_seconds, family, peak_memory
from bot.app.digests.post import compose
from bot.app.plan import plan
from bot.app.run_job import execute
from bot.app.runtime import Handler, Runtime
from bot.app.sync.read_repository import analyse
from bot.app.target import locate
from bot.config.settings import load_settings
from bot.domain.period import Month
from bot.github.auth import PlainToken
from bot.github.client import open_session
from bot.jobs.build_pool import BuildPool
from bot.jobs.service import Service
from bot.jobs.sweep import Ticket, next_tickets
from bot.store import jobs, posts, repositories
from bot.store.migrate import open_database

MONTH = Month(2025, 9)
NOW = (MONTH + 1).at(1, 9, UTC)
REPOSITORIES, PEOPLE, CHANGES = 500, 2000, 100_000
ROUTES = ("", "?kind=contributor&q=person1", "/editor", "/preview?of=repo0", "/preview?of=person0", "/plan")


def fill(url: str, part: int, months: int) -> None:
    repos = range(1, REPOSITORIES // part + 1)
    with closing(open_database(url)) as database, database.transaction() as connection:
        stored.install(connection, 1, repos, NOW)
        stored.record(
            connection, repos, invent(CHANGES // part, len(repos), PEOPLE // part, MONTH - (months - 1), MONTH)
        )


async def run_jobs(runtime: Runtime, handler: Handler) -> None:
    """All that are due, as many at once as the sweep would start."""
    running: dict[asyncio.Task[Exception | None], Ticket] = {}
    while True:
        for ticket in await runtime.db.read(next_tickets, runtime.now(), list(running.values())):
            running[asyncio.create_task(execute(runtime, ticket.kind, ticket.target, handler))] = ticket
        if not running:
            return
        for task in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
            del running[task]
            if error := task.result():
                raise error


async def record(runtime: Runtime) -> str:
    """The job that follows each reading of a repository, which a server spreads over the month."""
    await runtime.db.write(jobs.enqueue, "analyse", await runtime.db.read(repositories.of_installation, 1), 1, NOW)
    await run_jobs(runtime, analyse)
    return "analysing, as the changes are recorded"


async def publish(runtime: Runtime, key: str) -> None:
    made = await compose(runtime, await runtime.db.read(locate, key))
    written = {"fingerprint": made.fingerprint, "sources": sorted(made.sources), "contents": made.contents}
    await runtime.db.write(posts.change, key, **written)


async def month_end(runtime: Runtime) -> str:
    """All that the jobs do apart from GitHub: plan, then read, build, write, render and record each digest."""
    await plan(runtime, "1")
    await run_jobs(replace(runtime, now=lambda: NOW + timedelta(seconds=1)), publish)
    due = await runtime.db.read(posts.of_installation, 1)
    assert all(post.fingerprint for post in due)
    return f"month end, {len(due):,} digests"


async def admin_page(runtime: Runtime) -> str:
    """Nothing is posted, so the plan has the whole month end before it. No job runs meanwhile."""
    # Imported here, since the pool's processes run this file too.
    from bot.web.app import application, listening
    from tests.visitor import visiting

    async with Service(runtime.settings, runtime.now, pool=BuildPool(runtime.settings)) as service:
        service.settings = service.settings.model_copy(update={"app_id": "1"})
        async with listening(application(service), "127.0.0.1", 0) as port, visiting() as visitor:
            await visitor.open(
                service.tokens.link(service.settings.model_copy(update={"host": "127.0.0.1"}), NOW, port)
            )
            for route in ROUTES:
                before, started = cpu_seconds(), time.monotonic()
                assert (await visitor.open(f"http://127.0.0.1:{port}/setup{route}")).status == 200
                seconds, elapsed = cpu_seconds() - before, time.monotonic() - started
                print(f"  /setup{route}: {seconds:.1f} s of CPU, {elapsed:.1f} s elapsed")
    return "the admin page in all"


async def measure(url: str, step: Callable[[Runtime], Awaitable[str]]) -> float:
    """Returns its seconds of CPU."""
    settings = load_settings(_env_file=None, database_url=url, github_api_url="http://127.0.0.1:9")
    async with open_session() as session:
        with closing(open_database(url)) as database:
            identity = PlainToken(session, settings, "unused")
            runtime = Runtime(settings, database, identity, now=lambda: NOW, pool=BuildPool(settings))
            before, started = cpu_seconds(), time.monotonic()
            running, memory = asyncio.ensure_future(step(runtime)), 0.0
            while not running.done():
                await asyncio.wait([running], timeout=0.25)
                with suppress(OSError, IndexError):  # a process has just ended
                    memory = max(memory, sum(peak_memory(process.pid) for process in family()))
            name, seconds, elapsed = running.result(), cpu_seconds() - before, time.monotonic() - started
            print(f"  {name}: {seconds:.1f} s of CPU, {elapsed:.1f} s elapsed, {memory:.0f} MB", flush=True)
            return seconds


def serve(url: str, step: Callable[[Runtime], Awaitable[str]]) -> float:
    gc.set_threshold(50_000)  # A month is many small objects without cycles, which need no frequent scans.
    return asyncio.run(measure(url, step))


def main(months: int = 1, divisor: int = 1) -> None:
    seconds = {}
    for part in (10 * divisor, divisor):
        print(
            f"{REPOSITORIES // part} repositories, {PEOPLE // part:,} people, {CHANGES // part:,} changes", flush=True
        )
        # A process for each step, so that inventing the work does not count as the server's memory.
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, max_tasks_per_child=1) as processes,
        ):
            url = f"sqlite:///{folder}/digestbot.db"
            processes.submit(fill, url, part, months).result()
            _, seconds[part], _ = (
                processes.submit(serve, url, step).result() for step in (record, month_end, admin_page)
            )
    print(f"a month end of ten times the size takes {seconds[divisor] / seconds[10 * divisor]:.1f} times as long")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

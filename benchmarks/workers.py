"""A month end on PostgreSQL, with one worker and with two: python -m benchmarks.workers [CHANGES]

Each of several installations has that many changes, analysed beforehand. One installation writes one post at a time,
so only several can be shared. Writes are not spaced. The fake GitHub and PostgreSQL run on the same cores.
"""

import re
import time
from contextlib import AsyncExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
from sqlalchemy import Connection

from benchmarks import stored
from benchmarks.invented import invent
from benchmarks.machine import cpu_seconds
from benchmarks.server import LAST_MONTH, PATIENCE, UNPACED, run
from bot.config.settings import load_settings
from bot.store import jobs
from bot.store.database import Database
from tests.fake_github import FakeGitHub
from tests.postgres import Postgres
from tests.processes import Server, until

INSTALLATIONS, REPOSITORIES, PEOPLE = 6, 4, 15
DIGESTS = INSTALLATIONS * (REPOSITORIES + PEOPLE + 1)


def record(connection: Connection, installation: int, repos: list[int], people: list[int], changes: int) -> None:
    stored.record(connection, repos, invent(changes, len(repos), PEOPLE, LAST_MONTH, LAST_MONTH), people)
    jobs.enqueue(connection, "analyse", repos, installation, datetime.now(UTC))


async def posts_by(worker: Server) -> int:
    async with aiohttp.request("GET", f"{worker.url}/metrics") as response:
        found = re.search(r'digestbot_posts_total\{action="created"\} (\d+)', await response.text())
    return int(found[1]) if found else 0


async def month_end(folder: Path, url: str, count: int, changes: int) -> float:
    async with FakeGitHub() as github, AsyncExitStack() as stack:
        installed = {}
        for owner in (f"org{number}" for number in range(INSTALLATIONS)):
            github.repository(f"{owner}/.github").configure(stored.CONFIG)
            repos = [github.repository(f"{owner}/repo{number}").id for number in range(REPOSITORIES)]
            installed[github.install(owner).id] = repos
        people = [github.user(f"person{number}").id for number in range(PEOPLE)]
        environment = github.environment | UNPACED | {"DATABASE_URL": url}
        workers = [Server(folder, environment, "worker", port_flag=True) for _ in range(count)]
        for worker in workers:
            await stack.enter_async_context(worker)
            await worker.ready()
        database = stack.enter_context(closing(Database(load_settings(_env_file=None, database_url=url).database_url)))
        await until(lambda: database.read(stored.is_idle), timeout=PATIENCE)
        for installation, repos in installed.items():
            await database.write(record, installation, repos, people, changes)
        await until(lambda: database.read(stored.is_idle), timeout=PATIENCE)

        before = [cpu_seconds(worker.process.pid) for worker in workers]
        started, own = time.monotonic(), time.process_time()
        for installation in installed:
            await database.write(stored.plan_again, installation)
        await until(lambda: len(github.posts) >= DIGESTS, timeout=PATIENCE)
        seconds = time.monotonic() - started
        used = [cpu_seconds(worker.process.pid) - earlier for worker, earlier in zip(workers, before, strict=True)]
        own = time.process_time() - own
        await until(lambda: database.read(stored.is_idle), timeout=PATIENCE)
        shares = [await posts_by(worker) for worker in workers]
        assert sum(shares) == len(github.posts) == DIGESTS
        print(
            f"workers: {count}; {DIGESTS} posts ({' + '.join(map(str, shares))}) in {seconds:.1f} s; "
            f"CPU {' + '.join(f'{each:.1f}' for each in used)} s, and {own:.1f} s in the fake GitHub",
            flush=True,
        )
        return seconds


async def measure(folder: Path, changes: int = 1500) -> None:
    with Postgres() as postgres:
        one, two = [await month_end(folder, postgres.new_database(), count, changes) for count in (1, 2)]
    print(f"two workers are {one / two:.2f} times as fast as one")


if __name__ == "__main__":
    run(measure)

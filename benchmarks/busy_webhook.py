"""How long /webhook takes while the largest digest is built: python -m benchmarks.busy_webhook [CHANGES]

A real server gets 50 signed deliveries a second while it builds and posts an organisation's digest: first with no
change analysed, then again from the stored analyses. A delivery's time counts from when it was due to be sent.
Last, the server is stopped while it builds.
"""

import asyncio
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from benchmarks import stored
from benchmarks.invented import invent
from benchmarks.machine import family
from benchmarks.server import LAST_MONTH, PATIENCE, UNPACED, run, serving, timed_pushes
from bot.store import jobs, posts, preferences
from bot.store.database import Database
from tests.processes import until

REPOSITORIES, PEOPLE = 50, 2000


def add_note(connection: Connection, installation: int) -> None:
    [post] = posts.of_installation(connection, installation)
    now = datetime.now(UTC)
    preferences.choose(connection, installation, post.key, "note", "Built again", now)
    jobs.enqueue(connection, "publish", [post.key], installation, now)


async def measure(folder: Path, changes: int = 100_000) -> None:
    async with serving(folder, UNPACED | {"BUILD_TIMEOUT": str(PATIENCE)}) as (github, server):
        github.repository("acme/.github").configure("hub: hub\ndigests: [organization]\n")
        hub = github.repository("acme/hub")
        repos = [github.repository(f"acme/repo{number}").id for number in range(REPOSITORIES)]
        installation = github.install("acme").id
        with closing(Database(f"sqlite:///{folder}/data/digestbot.db")) as database:
            await until(lambda: database.read(stored.is_idle), timeout=PATIENCE)
            await server.terminate()
            await database.write(stored.record, repos, invent(changes, len(repos), PEOPLE, LAST_MONTH, LAST_MONTH))
            await server.start()
            await server.ready()
            for name, cause, sign in (("first need", stored.plan_again, ""), ("stored", add_note, "Built again")):
                print(f"{changes:,} changes, {name}", end=": ")
                async with timed_pushes(github, server, installation, hub.id):
                    await database.write(cause, installation)
                    await until(lambda sign=sign: hub.posts and sign in hub.posts[0].body, timeout=PATIENCE)
                    await until(lambda: database.read(is_published, installation), timeout=PATIENCE)
                assert f"{changes:,} pull requests" in hub.posts[0].body
            await database.write(add_note, installation)
            await asyncio.sleep(1.5)
            pool, started = family(server.process.pid)[1:], time.monotonic()
            assert await server.terminate() == 0
            left = sum(process.is_running() for process in pool)
            print(f"SIGTERM in a third build: {time.monotonic() - started:.1f} s; {left} of {len(pool)} children left")


def is_published(connection: Connection, installation: int) -> bool:
    now = datetime.now(UTC)
    return all(job.not_before > now for job in jobs.of_installation(connection, installation, "publish"))


if __name__ == "__main__":
    run(measure)

"""A month end with the editor: python -m benchmarks.editor_month [REPOSITORIES [PEOPLE [SECONDS]]]

A scripted model takes that many seconds for each answer, while the server gets 50 signed deliveries a second.
It ends when every digest is posted, or waits for the next hour's share of GitHub's writes.
"""

import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from benchmarks.invented import invent, merge
from benchmarks.machine import cpu_seconds
from benchmarks.server import LAST_MONTH, PATIENCE, UNPACED, run, serving, timed_pushes
from bot.store import jobs, posts
from bot.store.database import Database
from tests.fake_model import FakeModel, faithful
from tests.processes import until

CHANGES_OF_A_REPOSITORY = 20


def is_over(connection: Connection, installation: int) -> bool:
    is_held = "write" in jobs.held_lanes(connection, datetime.now(UTC)).get(installation, {})
    return not jobs.of_installation(connection, installation, "edit", *(() if is_held else ("publish",)))


async def measure(folder: Path, repositories: int = 50, people: int = 200, seconds: int = 5) -> None:
    begun: list[float] = []

    def slowly(request: dict) -> object:
        begun.append(time.monotonic())
        time.sleep(seconds)
        return faithful(request)

    with FakeModel() as model:
        model.answer = slowly
        async with serving(folder, UNPACED | model.environment) as (github, server):
            github.repository("acme/.github").configure("hub: hub\ndigests: [repository, contributor, organization]\n")
            hub = github.repository("acme/hub")
            repos = [github.repository(f"acme/repo{number}") for number in range(repositories)]
            invented = invent(repositories * CHANGES_OF_A_REPOSITORY, repositories, people, LAST_MONTH, LAST_MONTH)
            for number, work in enumerate(invented):
                merge(repos[number % repositories], work)
            installation = github.install("acme").id
            await until(lambda: begun, timeout=PATIENCE)
            with closing(Database(f"sqlite:///{folder}/data/digestbot.db")) as database:
                async with timed_pushes(github, server, installation, hub.id):
                    await until(lambda: database.read(is_over, installation), timeout=PATIENCE)
                due = await database.read(posts.of_installation, installation)
            at_once = max(sum(0 <= other - start < seconds for other in begun) for start in begun)
            edited = sum(model.name in post.body for post in github.posts)
            print(
                f"{len(github.posts)} of {len(due)} digests posted in {time.monotonic() - begun[0]:.0f} s, "
                f"with {len(github.requests.writes)} writes and {cpu_seconds(server.process.pid):.0f} s of CPU; "
                f"{edited} edited in {len(begun)} requests, at most {at_once} at once"
            )


if __name__ == "__main__":
    run(measure)

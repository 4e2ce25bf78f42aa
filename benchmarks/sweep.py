"""A sweep with nothing due, over 10,000 repositories: python -m benchmarks.sweep"""

import statistics
import time
from datetime import timedelta
from pathlib import Path

from sqlalchemy import Connection

from benchmarks import stored
from benchmarks.server import run
from bot.store import jobs
from tests.harness import Bot, running

INSTALLATIONS, EACH, ROUNDS = 100, 100, 200


def fill(connection: Connection, bot: Bot) -> None:
    """Every repository has a job waiting for later, which is more than an idle one has."""
    later = bot.now() + timedelta(hours=1)
    for id_ in range(1, INSTALLATIONS + 1):
        repos = range(id_ * EACH, (id_ + 1) * EACH)
        stored.install(connection, id_, repos, bot.now())
        for kind, targets in (("survey", [id_]), ("plan", [id_]), ("sync", repos)):
            jobs.enqueue(connection, kind, targets, id_, later)


async def measure(folder: Path) -> None:
    async with running(folder) as bot:
        await bot.settle()
        await bot.service.db.write(fill, bot)
        bot.github.requests.clear()
        times = []
        for _ in range(ROUNDS):
            started = time.perf_counter()
            await bot.service.sweep.once()
            times.append((time.perf_counter() - started) * 1000)
        print(
            f"median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms, {len(bot.github.requests)} requests"
        )


if __name__ == "__main__":
    run(measure)

"""From SIGTERM to the end of the process, while GitHub leaves a write unanswered: python -m benchmarks.stop"""

import time
from datetime import UTC
from pathlib import Path

from benchmarks.server import LAST_MONTH, run, serving
from tests.postgres import Postgres
from tests.processes import until


async def measure(folder: Path) -> None:
    with Postgres() as postgres:
        for name, database in (("SQLite", {}), ("PostgreSQL", {"DATABASE_URL": postgres.new_database()})):
            async with serving(folder, database) as (github, server):
                github.repository("acme/api").merge("Add paging", at=LAST_MONTH.at(10, 12, UTC))
                hang = github.faults.delay("POST */issues", 86400, after=True)
                github.install("acme")
                await until(lambda hang=hang: hang.hits)
                started = time.monotonic()
                assert await server.terminate() == 0
                print(f"{name}: {time.monotonic() - started:.1f} s")


if __name__ == "__main__":
    run(measure)

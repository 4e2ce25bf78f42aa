"""How long /healthz takes behind the slowest inputs that are known: python -m benchmarks.hostile_input"""

import asyncio
import sys
import time
from datetime import UTC
from pathlib import Path

from benchmarks.server import LAST_MONTH, UNPACED, run, serving
from tests.processes import Server, until

TARGET_MS = 250
SECONDS = 5
COPIES = 5
COMMENTS = {
    "65,000 line breaks": "a" + "\n" * 65_000 + "b",
    "32,000 image openings": "/digest help\n" + "![" * 32_000,
    "32,000 short lines": "/digest help" + "\n[" * 32_000,
    "16,000 list entries": "/digest help" + "\n- a" * 16_000,
}
CONFIGS = {
    "a glob of 12 stars": 'ignore:\n  paths: ["************.md"]\n',
    "250 globs of 120 stars": "ignore:\n  paths:\n" + "".join(f'  - "{"*a" * 120}{count}"\n' for count in range(250)),
}


async def slowest_answer(server: Server) -> float:
    """In milliseconds, over the next few seconds."""
    slowest = 0.0
    end = time.monotonic() + SECONDS
    while (started := time.monotonic()) < end:
        await server.health()
        slowest = max(slowest, time.monotonic() - started)
        await asyncio.sleep(0.02)
    return slowest * 1000


async def measure(folder: Path) -> None:
    async with serving(folder, UNPACED) as (github, server):
        repo = github.repository("acme/api")
        repo.merge("Add paging", "alice", at=LAST_MONTH.at(10, 12, UTC), files=["src/" + "a" * 200])
        github.install("acme")
        await until(lambda: repo.posts)
        slowest = {"nothing": await slowest_answer(server)}
        for name, comment in COMMENTS.items():
            for _ in range(COPIES):
                repo.posts[0].comment(comment, "stranger")
            slowest[f"{COPIES} comments of {name}"] = await slowest_answer(server)
        for name, config in CONFIGS.items():
            repo.configure(config)
            slowest[name] = await slowest_answer(server)
    for name, milliseconds in slowest.items():
        print(f"{milliseconds:5.0f} ms behind {name}")
    sys.exit(max(slowest.values()) > TARGET_MS)


if __name__ == "__main__":
    run(measure)

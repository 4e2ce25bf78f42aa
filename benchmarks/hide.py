"""From `/digest hide` to the rewritten post, with pacing on: python -m benchmarks.hide [CHANGES]"""

import statistics
import time
from pathlib import Path

from benchmarks.invented import invent, merge
from benchmarks.server import LAST_MONTH, cpu_seconds, run, serving
from tests.fake_github import FakeGitHub
from tests.processes import Server, until

ROUNDS = 5


async def hide(github: FakeGitHub, server: Server, number: int) -> tuple[float, float, float]:
    """Seconds to the post and to the reply, and seconds of CPU."""
    post = github.posts[0]
    await until(lambda: not github.requests.writes or time.monotonic() - github.requests.writes[-1].at > 2)
    github.requests.clear()
    replies, before, started = len(post.replies), cpu_seconds(server.process.pid), time.monotonic()
    post.comment(f"/digest hide #{number}")
    await until(lambda: any("Hid" in reply.body for reply in post.replies[replies:]))
    assert f"({number} hidden)" in post.body
    [rewrite] = github.requests.matching(f"PATCH */acme/api/issues/{post.number}")
    return rewrite.at - started, time.monotonic() - started, cpu_seconds(server.process.pid) - before


async def measure(folder: Path, changes: int = 3000) -> None:
    async with serving(folder, {"HISTORY_MONTHS": "1"}) as (github, server):
        api = github.repository("acme/api")
        for work in invent(changes, 1, 100, LAST_MONTH, LAST_MONTH):
            merge(api, work)
        github.install("acme")
        await until(lambda: github.posts, timeout=900)
        await until(lambda: time.monotonic() - github.requests[-1].at > 5)
        rounds = [await hide(github, server, number) for number in range(1, ROUNDS + 1)]
        for name, times in zip(("to the post", "to the reply", "CPU"), zip(*rounds, strict=True), strict=True):
            print(f"{changes:,} changes, {name}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s")


if __name__ == "__main__":
    run(measure)

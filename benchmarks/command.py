"""From `/digest regenerate` to the rewritten post, with pacing on: python -m benchmarks.command"""

import asyncio
import statistics
import time
from pathlib import Path

from benchmarks.invented import invent, merge
from benchmarks.server import LAST_MONTH, run, serving
from tests.fake_github import FakeGitHub
from tests.processes import until

CHANGES, ROUNDS = 200, 5


async def regenerate(github: FakeGitHub, pull, round_: str) -> float:
    """The new title reaches the app through no webhook, so only reading again can find it."""
    post, marker = github.posts[0], f"the {round_} wording"
    await asyncio.sleep(1.5)  # so that the previous reply has left the pacer
    github.webhooks.enabled = False
    pull.edit(title=f"Add {marker}", by=github.admin)
    github.webhooks.enabled = True
    replies, started = len(post.replies), time.monotonic()
    post.comment("/digest regenerate")
    await until(lambda: len(post.replies) > replies)
    assert marker in post.body
    return github.requests.matching(f"PATCH */acme/api/issues/{post.number}")[-1].at - started


async def measure(folder: Path) -> None:
    async with serving(folder, {}) as (github, _):
        api, large = github.repository("acme/api"), [github.repository(f"large/repo{n}") for n in range(4)]
        pulls = [merge(api, work) for work in invent(CHANGES, 1, 25, LAST_MONTH, LAST_MONTH)]
        for work in invent(20_000, len(large), 200, LAST_MONTH - 11, LAST_MONTH):
            merge(large[work.repository], work)
        github.install("acme")
        await until(lambda: github.posts)
        for name in ("alone", "while another installation reads its history"):
            if name != "alone":
                github.install("large")
            github.requests.clear()
            times = [await regenerate(github, pulls[n], f"{name[:5]}{n}") for n in range(ROUNDS)]
            batches = github.requests.matching("PullDetails")
            print(f"{name}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s", end="; ")
            print(f"{len(batches)} batches read meanwhile, the last {time.monotonic() - batches[-1].at:.1f} s ago")


if __name__ == "__main__":
    run(measure)

"""What a large organisation's month end asks of GitHub, and how long its limits make it: python -m benchmarks.month_end

The real app runs against the fake, on a clock that skips the waits. An argument of 10 runs a tenth of the size.
"""

from collections import Counter
from datetime import UTC
from pathlib import Path

from benchmarks.invented import invent, merge
from benchmarks.organization import CHANGES, MONTH, NOW, PEOPLE, REPOSITORIES
from benchmarks.server import PATIENCE, run
from benchmarks.stored import CONFIG
from tests.fake_github import Clock, FakeGitHub
from tests.harness import running


def cost(github: FakeGitHub) -> str:
    calls = github.requests
    rest = sum(not call.is_graphql for call in calls)
    return f"{calls.points:,} GraphQL points, {rest:,} REST requests, {len(calls.writes):,} writes"


async def measure(folder: Path, part: int = 1) -> None:
    async with running(
        folder, github=FakeGitHub(clock=Clock(NOW - (NOW - MONTH.end(UTC)) * 2)), history_months=1
    ) as bot:
        github = bot.github
        github.repository("acme/.github").configure(CONFIG)
        repos = [github.repository(f"acme/repo{number}") for number in range(REPOSITORIES // part)]
        for work in invent(CHANGES // part // 12, len(repos), PEOPLE // part, MONTH, MONTH):
            merge(repos[work.repository], work)
        github.install("acme")
        await bot.settle(timeout=PATIENCE)
        print(f"reading one month of {len(repos)} repositories: {cost(github)}")

        github.requests.clear()
        await bot.go_to(NOW, timeout=PATIENCE)
        hours = 0
        while any(post.state == "due" for post in await bot.rows("posts")):
            hours += 1
            github.clock.advance(hours=1)
            await bot.settle(timeout=PATIENCE)
        assert max(Counter(post.title for post in github.posts).values()) == 1
        print(
            f"month end, {len(github.posts):,} posts: {cost(github)}; the last is posted {hours} hours after the first"
        )


if __name__ == "__main__":
    run(measure)

"""The requests of a first reading of a real history: python -m benchmarks.api_requests OWNER/NAME=CLONE DAY"""

import asyncio
import re
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.fake_github import Clock, FakeGitHub
from tests.harness import running

PURPOSES = {
    "pull requests and commits": r"Snapshot|MergedIndex|Commits|PullDetails|More\w+|Mailmap|AuthorOf|Edits",
    "releases, notes and changelog lines": r"Releases|Tags|Ancestors|Folders|Descriptions|Texts|Blame|.*/trees/.*",
    "files of commits without a pull request": r"GET .*/commits/\w+",
    "first-timers": r"GET .*/commits",
}


async def measure(name: str, clone: str, day: str, folder: Path) -> None:
    github = FakeGitHub(clock=Clock(f"{day}T10:00"))
    github.repository(name).load(clone, until=day)
    async with running(folder, github=github, history_months=12) as bot:
        github.install(name.partition("/")[0])
        await bot.settle(timeout=None)
        pulls = sum(row.number is not None for row in await bot.rows("changes"))
    counts = Counter(
        purpose for call in github.requests for purpose, names in PURPOSES.items() if re.fullmatch(names, call.name)
    )
    print(f"{name}: {pulls} pull requests, {100 * counts.total() / pulls:.1f} requests for each 100")
    for purpose in PURPOSES:
        print(f"  {purpose}: {100 * counts[purpose] / pulls:.1f}")


if __name__ == "__main__":
    source, day = sys.argv[1:]
    name, _, clone = source.partition("=")
    with TemporaryDirectory() as temporary:
        asyncio.run(measure(name, clone, day, Path(temporary)))

"""From a comment to the rewritten post and to the reply, with pacing on: python -m benchmarks.comments [CHANGES]

`hide` is timed in a digest of that many changes, and `regenerate` in one of 200.
"""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.invented import invent, merge
from benchmarks.server import LAST_MONTH, PATIENCE, run, serving
from tests.fake_github import FakeGitHub
from tests.processes import until

ROUNDS, QUIET_SECONDS = 5, 2


async def timed(github: FakeGitHub, name: str, repo, prepare: Callable[[int], tuple[str, str]]) -> None:
    """`prepare` gives a round's comment, and words that the post must then have."""
    post, rounds = repo.posts[0], []
    for number in range(1, ROUNDS + 1):
        await until(lambda: time.monotonic() - github.requests.writes[-1].at > QUIET_SECONDS)
        comment, expected = prepare(number)
        replies, started = len(post.replies), time.monotonic()
        post.comment(comment)
        await until(lambda replies=replies: len(post.replies) > replies)
        assert expected in post.body
        rewrite = github.requests.matching(f"PATCH */{repo.full_name}/issues/{post.number}")[-1]
        rounds.append((rewrite.at - started, time.monotonic() - started))
    for end, times in zip(("post", "reply"), zip(*rounds, strict=True), strict=True):
        print(f"{name}, to the {end}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s", flush=True)


async def measure(folder: Path, changes: int = 3000) -> None:
    async with serving(folder, {}) as (github, _):
        busy, small = github.repository("acme/busy"), github.repository("acme/small")
        large = [github.repository(f"large/repo{number}") for number in range(4)]
        pulls = [merge(small, work) for work in invent(200, 1, 25, LAST_MONTH, LAST_MONTH)]
        for work in invent(changes, 1, 100, LAST_MONTH, LAST_MONTH):
            merge(busy, work)
        for work in invent(20_000, len(large), 200, LAST_MONTH - 11, LAST_MONTH):
            merge(large[work.repository], work)

        def retitle(_: int) -> tuple[str, str]:
            """The new title reaches the app through no webhook, so only reading again can find it."""
            title = f"Add the wording of round {len(pulls)}"
            github.webhooks.enabled = False
            pulls.pop().edit(title=title, by=github.admin)
            github.webhooks.enabled = True
            return "/digest regenerate", title

        github.install("acme")
        await until(lambda: len(github.posts) == 2 and time.monotonic() - github.requests[-1].at > 5, timeout=PATIENCE)
        await timed(github, f"hide, {changes:,} changes", busy, lambda n: (f"/digest hide #{n}", f"({n} hidden)"))
        await timed(github, "regenerate", small, retitle)
        github.install("large")
        await timed(github, "regenerate, while another installation reads", small, retitle)
        print(f"its last batch was read {time.monotonic() - github.requests.matching('PullDetails')[-1].at:.1f} s ago")


if __name__ == "__main__":
    run(measure)

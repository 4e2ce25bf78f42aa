"""A month end with the editor: python -m benchmarks.editor_month [REPOSITORIES [PEOPLE]]

A scripted model takes 5 s for each answer, while the server gets 50 signed deliveries a second.
"""

import asyncio
import multiprocessing
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.busy_webhook import PATIENCE, send_until
from benchmarks.command import MONTH
from benchmarks.invented import invent, merge
from tests.fake_github import FakeGitHub
from tests.fake_model import FakeModel, faithful
from tests.processes import Server, until

SECONDS_FOR_AN_ANSWER = 5
CHANGES_OF_A_REPOSITORY = 20


async def measure(folder: Path, repositories: int, people: int, model: FakeModel, sender: ProcessPoolExecutor) -> None:
    begun: list[float] = []

    def slowly(request: dict) -> object:
        begun.append(time.monotonic())
        time.sleep(SECONDS_FOR_AN_ANSWER)
        return faithful(request)

    model.answer = slowly
    settings = {"HISTORY_MONTHS": "1", "WRITE_INTERVAL": "0"} | model.environment
    async with FakeGitHub() as github, Server(folder, github.environment | settings) as server:
        github.repository("acme/.github").configure("hub: hub\ndigests: [repository, contributor, organization]\n")
        hub = github.repository("acme/hub")
        repos = [github.repository(f"acme/repo{number}") for number in range(repositories)]
        invented = invent(repositories * CHANGES_OF_A_REPOSITORY, repositories, people, MONTH, MONTH)
        for number, work in enumerate(invented):
            merge(repos[number % repositories], work)
        await server.ready()
        github.webhooks.url = f"{server.url}/webhook"
        installation = github.install("acme").id
        await until(lambda: begun, timeout=PATIENCE)
        payload = {"ref": "refs/heads/main", "repository": {"id": hub.id, "default_branch": "main"}}
        done, secret = folder / "done", github.environment["WEBHOOK_SECRET"]
        sending = sender.submit(send_until, done, server.port, secret, payload | {"installation": {"id": installation}})
        try:
            await until(lambda: time.monotonic() - begun[-1] > 3 * SECONDS_FOR_AN_ANSWER, timeout=PATIENCE)
        finally:
            done.touch()
        p99 = statistics.quantiles(await asyncio.wrap_future(sending), n=100)[-1]
        at_once = max(sum(0 <= other - start < SECONDS_FOR_AN_ANSWER for other in begun) for start in begun)
        edited = sum(model.name in post.body for post in github.posts)
        print(
            f"{edited} of {len(github.posts)} digests edited in {begun[-1] - begun[0] + SECONDS_FOR_AN_ANSWER:.0f} s: "
            f"{len(begun)} requests, at most {at_once} at once; /webhook p99 {p99:.0f} ms"
        )


def main(repositories: int = 50, people: int = 200) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeModel() as model,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as sender,
    ):
        sender.submit(int).result()  # so that it has started
        asyncio.run(measure(Path(folder), repositories, people, model, sender))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

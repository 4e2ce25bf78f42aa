"""A real server beside the fake GitHub, and how long its webhook takes meanwhile."""

import asyncio
import hmac
import json
import multiprocessing
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

import aiohttp

from benchmarks.machine import peak_memory
from bot.domain.period import Month
from tests.fake_github import FakeGitHub
from tests.processes import Server

LAST_MONTH = Month.of(datetime.now(UTC), UTC) - 1
PATIENCE = 3600
UNPACED = {"HISTORY_MONTHS": "1", "WRITE_INTERVAL": "0"}
PER_SECOND, DELIVERY_BYTES = 50, 24_000


def run(measure: Callable[..., Coroutine]) -> None:
    """Calls it with an empty folder, then the numbers on the command line."""
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), *map(int, sys.argv[1:])))


@asynccontextmanager
async def serving(folder: Path, settings: dict[str, str]) -> AsyncIterator[tuple[FakeGitHub, Server]]:
    async with FakeGitHub() as github, Server(folder, github.environment | settings) as server:
        await server.ready()
        github.webhooks.url = f"{server.url}/webhook"
        yield github, server


def signature_of(body: bytes, github: FakeGitHub) -> str:
    return "sha256=" + hmac.new(github.app.webhook_secret.encode(), body, "sha256").hexdigest()


@asynccontextmanager
async def timed_pushes(github: FakeGitHub, server: Server, installation: int, repository: int) -> AsyncIterator[None]:
    """Sends them meanwhile, from a process that the fake GitHub cannot hold up, and prints how long they took."""
    pushed = {"id": repository, "default_branch": "main", "description": "x" * DELIVERY_BYTES}
    body = json.dumps({"ref": "refs/heads/main", "repository": pushed, "installation": {"id": installation}}).encode()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        done, url = Path(folder, "done"), github.webhooks.url
        await asyncio.wrap_future(pool.submit(peak_memory, server.process.pid))  # so that it has started
        sending = asyncio.wrap_future(pool.submit(_send_until, done, url, body, signature_of(body, github)))
        try:
            yield
        finally:
            done.touch()
        times = await sending
    median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[-1]
    took = f"median {median:.0f} ms, p99 {p99:.0f} ms, worst {max(times):.0f} ms"
    print(f"/webhook, {len(times):,} deliveries in {len(times) / PER_SECOND:.0f} s: {took}", flush=True)


def _send_until(done: Path, url: str, body: bytes, signature: str) -> list[float]:
    """Like GitHub, it sends each without waiting for the others. Returns milliseconds from when each was due."""
    headers = {"Content-Type": "application/json", "X-GitHub-Event": "push", "X-Hub-Signature-256": signature}

    async def send(session: aiohttp.ClientSession, due: float) -> float:
        async with session.post(url, data=body, headers={"X-GitHub-Delivery": str(uuid.uuid4())}) as response:
            assert response.status == 202, response.status
        return 1000 * (time.monotonic() - due)

    async def send_all() -> list[float]:
        sent, started = [], time.monotonic()
        async with aiohttp.ClientSession(headers=headers) as session:
            while not done.exists():
                due = started + len(sent) / PER_SECOND
                await asyncio.sleep(due - time.monotonic())
                sent.append(asyncio.create_task(send(session, due)))
            return await asyncio.gather(*sent)

    return asyncio.run(send_all())

"""Signed deliveries a second, beside a Probot app that does nothing: python -m benchmarks.webhooks

Needs wrk, Node.js and npm.
"""

import asyncio
import json
import os
import shutil
import sqlite3
import statistics
import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import aiohttp

from benchmarks.machine import cpu_seconds, peak_memory
from benchmarks.server import DELIVERY_BYTES, run, signature_of
from tests.fake_github import FakeGitHub
from tests.postgres import free_port
from tests.processes import ROOT, Server, until

PROBOT = "probot@14.3.2"
CONNECTIONS, ROUNDS, SECONDS = 32, 3, 10
EXAMPLES = ROOT / "tests/node_modules/@octokit/webhooks-examples/api.github.com/index.json"
SCRIPT = """
local file, count = io.open(os.getenv("BODY"), "rb"), 0
local body = file:read("*a")
request = function()
  count = count + 1
  return wrk.format("POST", nil, {
    ["Content-Type"] = "application/json", ["X-GitHub-Event"] = "pull_request",
    ["X-GitHub-Delivery"] = string.format("%08x-%s-%d", math.random(2^30), os.getenv("ROUND"), count),
    ["X-Hub-Signature-256"] = os.getenv("SIGNATURE")}, body)
end
done = function(summary, latency)
  local errors = summary.errors
  print(summary.requests, summary.duration, latency:percentile(99), errors.status + errors.timeout + errors.read)
end
"""


def merged_pull_request(installation: int, repository: int) -> bytes:
    [event] = (event for event in json.loads(EXAMPLES.read_bytes()) if event["name"] == "pull_request")
    payload = next(example for example in event["examples"] if example["action"] == "closed")
    payload["installation"], payload["repository"]["id"] = {"id": installation, "node_id": "MDIz"}, repository
    payload["pull_request"] |= {"merged": True, "body": ""}
    payload["pull_request"]["body"] = "x" * (DELIVERY_BYTES - len(json.dumps(payload, separators=(",", ":"))))
    return json.dumps(payload, separators=(",", ":")).encode()


async def output_of(*command: str | Path, **options) -> str:
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE, **options)
    output, _ = await process.communicate()
    if process.returncode:
        sys.exit(f"{command[0]} failed")
    return output.decode()


class Round(NamedTuple):
    answered: int
    seconds: float
    cpu_seconds: float
    p99_milliseconds: float


async def load(url: str, pid: int, folder: Path, signature: str, round_: int) -> Round:
    cpu_before = cpu_seconds(pid)
    environment = os.environ | {"BODY": str(folder / "body.json"), "SIGNATURE": signature, "ROUND": str(round_)}
    options = "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", "--timeout", "10s"  # as long as GitHub waits
    output = await output_of("wrk", *options, "-s", folder / "load.lua", url, env=environment)
    answered, microseconds, p99, errors = map(float, output.splitlines()[-1].split())
    if errors:
        sys.exit(f"{url} failed {errors:.0f} deliveries")
    return Round(int(answered), microseconds / 1e6, cpu_seconds(pid) - cpu_before, p99 / 1000)


async def start_probot(folder: Path, github: FakeGitHub, port: int) -> asyncio.subprocess.Process:
    (folder / "package.json").write_text('{"private": true}')
    (folder / "index.js").write_text('module.exports = (app) => app.on("pull_request.closed", async () => {});')
    await output_of("npm", "install", "--silent", PROBOT, cwd=folder)
    own = {"PORT": str(port), "HOST": "127.0.0.1", "LOG_LEVEL": "error", "NODE_ENV": "production"}
    local = {"GHE_HOST": github.url.removeprefix("http://"), "GHE_PROTOCOL": "http"}
    environment = os.environ | github.environment | own | local
    probot = await asyncio.create_subprocess_exec(
        "node", "node_modules/.bin/probot", "run", "./index.js", cwd=folder, env=environment
    )

    async def answers() -> bool:
        try:
            async with aiohttp.request("GET", f"http://127.0.0.1:{port}/ping") as response:
                return response.ok
        except aiohttp.ClientError:
            return False

    await until(answers)
    return probot


async def measure(folder: Path) -> None:
    if missing := [name for name in ("wrk", "node", "npm") if not shutil.which(name)]:
        sys.exit(f"this benchmark needs {' and '.join(missing)}")
    async with FakeGitHub() as github, Server(folder, github.environment) as server:
        repo = github.repository("acme/api")
        repo.merge("Add paging")
        body = merged_pull_request(github.install("acme").id, repo.id)
        (folder / "body.json").write_bytes(body)
        (folder / "load.lua").write_text(SCRIPT)
        signature = signature_of(body, github)
        probot = await start_probot(folder, github, port := free_port())
        try:
            await server.ready()
            urls = {"Digestbot": f"{server.url}/webhook", PROBOT: f"http://127.0.0.1:{port}/api/github/webhooks"}
            pids = {"Digestbot": server.process.pid, PROBOT: probot.pid}
            rounds = [
                {name: await load(url, pids[name], folder, signature, n) for name, url in urls.items()}
                for n in range(ROUNDS)
            ]
            memory = {name: peak_memory(pid) for name, pid in pids.items()}
        finally:
            probot.kill()
            await probot.wait()
    rates = {name: statistics.median(each[name].answered / each[name].seconds for each in rounds) for name in urls}
    costs = {name: statistics.median(each[name].cpu_seconds / each[name].answered for each in rounds) for name in urls}
    for name, rate in rates.items():
        worst = max(each[name].p99_milliseconds for each in rounds)
        speed = f"{rate:6,.0f} deliveries/s, {costs[name] * 1e6:.0f} µs of CPU each"
        print(f"{name:14} {speed}, p99 {worst:.0f} ms at worst, {memory[name]:.0f} MB")
    with closing(sqlite3.connect(folder / "data/digestbot.db")) as database:
        [(stored,)] = database.execute("SELECT count(*) FROM events")
    answered = sum(each["Digestbot"].answered for each in rounds)
    by_cpu = costs[PROBOT] / costs["Digestbot"]
    print(f"ratio {rates['Digestbot'] / rates[PROBOT]:.2f}, or {by_cpu:.2f} by CPU time; {len(body):,} bytes each")
    print(f"{answered:,} answered, {stored:,} on disk after kill -9")


if __name__ == "__main__":
    run(measure)

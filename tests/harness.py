"""The real app in this process, beside the fake GitHub, on a clock that a test can move.

async with running(tmp_path) as bot:           # or the `bot` fixture, which runs on both databases
    api = bot.github.repository("acme/api", collaborators={"alice": "write"})
    api.merge("Add paging", "alice", at="2025-09-10")
    await bot.install("acme")
    reply = await bot.say(api.post("September"), "/digest regenerate", "alice")
    await bot.go_to("2025-11-01T09:00")
"""

import asyncio
import pickle
import time
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta

from sqlalchemy import select

from bot.app.operate.report import Status
from bot.config.settings import load_settings
from bot.jobs.build_pool import BuildPool, respond
from bot.jobs.service import Service
from bot.store import jobs, tables, webhook_events
from bot.web.app import application, listening
from tests.fake_github import Clock, FakeGitHub

NOW = "2025-10-01T10:00"
QUICK = {"write_interval": 0, "retry_delay": 0.002, "history_months": 3}


class ThreadsForProcesses(BuildPool):
    """Pickles as the real pool does, and spares each test the second that a process takes to start."""

    database = None

    async def _send(self, *request):
        sent = pickle.dumps(request)
        return pickle.loads(await asyncio.to_thread(lambda: pickle.dumps(respond(self.database, *pickle.loads(sent)))))


class Bot:
    def __init__(self, github, *, pool=ThreadsForProcesses, **settings):
        self._pool = pool
        self.github, self.service, self._began = github, None, time.monotonic()
        self.settings = {name.lower(): value for name, value in github.environment.items()} | QUICK | settings
        self._running = AsyncExitStack()

    def now(self):
        """GitHub's time, which stands still, and the seconds that have really passed, so that waits end."""
        return self.github.clock() + timedelta(seconds=time.monotonic() - self._began)

    async def start(self, **settings):
        self.settings |= settings
        loaded = load_settings(_env_file=None, **self.settings)
        pool = self._pool(loaded)
        service = Service(loaded, self.now, pool=pool)
        self.service = await self._running.enter_async_context(service)
        pool.database = service.db
        port = await self._running.enter_async_context(listening(application(service), "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{port}"
        self.github.webhooks.url = f"{self.url}/webhook"

    async def stop(self):
        await self._running.aclose()

    async def restart(self, **settings):
        await self.stop()
        await self.start(**settings)
        await self.settle()

    async def install(self, owner="acme", repositories=None):
        installation = self.github.install(owner, repositories)
        await self.settle()
        return installation

    async def go_to(self, moment, **options):
        self.github.clock.set(moment)
        await self.settle(**options)

    async def wait(self, *, failing=False, **delta):
        self.github.clock.advance(**delta)
        await self.settle(failing=failing)

    async def say(self, post, text, author=None, **options):
        """Comment, and return the text of the app's one reply, or None."""
        self.github.clock.advance(seconds=1)
        before = len(post.replies)
        post.comment(text, author or self.github.admin, **options)
        await self.settle()
        assert len(post.replies) <= before + 1
        return post.replies[-1].body if len(post.replies) > before else None

    async def settle(self, *, failing=False, timeout=120):
        """Until nothing is left to do at this time. Unless `failing`, no job may be stuck."""
        async with asyncio.timeout(timeout):
            while True:
                await self.github.webhooks.flush()
                self.service.wake()
                if await self.read(self._is_idle) and not self.github.webhooks.pending:
                    break
                await asyncio.sleep(0.025)
        stuck = [(job.kind, job.error) for job in await self.rows("jobs") if job.failures]
        assert failing or not stuck, stuck

    async def read(self, query, *arguments):
        return await self.service.db.read(query, *arguments)

    async def rows(self, table):
        return await self.read(lambda connection: connection.execute(select(getattr(tables, table))).all())

    async def report(self):
        """Of the only installation, with its problems as text."""
        [only] = (await self.read(Status, self.service.settings, self.now())).installations
        only.problems = list(map(str, only.problems))
        return only

    def _is_idle(self, connection):
        soon = self.now() + timedelta(seconds=3)
        return not webhook_events.any_pending(connection) and not jobs.busy_lanes(connection, soon)


@asynccontextmanager
async def running(data_dir, *, github=None, **settings):
    async with github or FakeGitHub(clock=Clock(NOW), web_url="https://github.com") as github:
        bot = Bot(github, data_dir=data_dir, **settings)
        await bot.start()
        try:
            yield bot
        finally:
            await bot.stop()

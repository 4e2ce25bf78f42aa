"""What every job works with: the database, the clock, and GitHub as one installation, at a pace that it allows."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol, TypeVar, TypeVarTuple

from cachetools import TTLCache
from sqlalchemy import Connection

from bot.channels.boards import Board, Discussions, Issues
from bot.config.digest_yml import Medium
from bot.config.settings import Settings
from bot.domain.github_records import Facts, Thread
from bot.github.auth import App, Authenticator
from bot.github.client import Client
from bot.github.errors import Wait
from bot.github.pulls import BATCH
from bot.store import installations
from bot.store.database import Database


@dataclass(frozen=True)
class Session:
    db: Database
    now: Callable[[], datetime]
    client: Client
    identity: Authenticator
    urgent: bool = False
    """Whether a person is waiting."""

    async def board(self, place: Facts, medium: Medium) -> Board:
        if medium == "discussion":
            return Discussions(self.client, place)
        return Issues(self.client, place.name, await self.identity.login())


# GitHub allows 500 writes an hour. Ordinary work leaves some for people who are waiting.
_HOURLY_WHEN_URGENT = 490
_HOURLY_OTHERWISE = 400
_LONGEST_SLEEP = timedelta(seconds=30)


def time_for(writes: int, interval: float) -> timedelta:
    """From the first of that many ordinary writes to the last, if there are no others."""
    whole_hours, rest = divmod(max(writes - 1, 0), _HOURLY_OTHERWISE)
    return max(timedelta(hours=whole_hours, seconds=rest * interval), timedelta(seconds=(writes - 1) * interval))


@dataclass(frozen=True)
class WritePacer:
    db: Database
    now: Callable[[], datetime]
    interval: float
    installation: int
    urgent: bool

    async def take_turn(self) -> None:
        while True:
            turn, booked = await self.db.write(self._book)
            wait = turn - self.now()
            if not booked and wait > _LONGEST_SLEEP:
                raise Wait(wait.total_seconds(), share=True)
            await asyncio.sleep(max(wait.total_seconds(), 0))
            if booked:
                return

    def _book(self, connection: Connection) -> tuple[datetime, bool]:
        """Only urgent work may book ahead, so it is never behind more than one other write."""
        now = self.now()
        gap = max(timedelta(seconds=self.interval), timedelta(microseconds=1))
        hourly = _HOURLY_WHEN_URGENT if self.urgent else _HOURLY_OTHERWISE
        turn = installations.next_turn_to_write(connection, self.installation, now, gap, hourly)
        latest = now + _LONGEST_SLEEP if self.urgent else now
        if turn <= latest:
            installations.book_write(connection, self.installation, turn)
        return turn, turn <= latest


Clock = Callable[[], datetime]

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")
_RESTARTS = 3


class Outdated(Exception):
    """What a job read at its start no longer holds, so it begins again."""


class BuildFailed(Exception):
    """Its process died, or took too long."""


class Pool(Protocol):
    async def run(self, function: Callable[..., Any], arguments: tuple[Any, ...], *, urgent: bool) -> Any:
        """Calls the function in another process, with the database and then the arguments."""


def real_time() -> datetime:
    return datetime.now(UTC)


@dataclass
class ModelPause:
    until: datetime | None = None

    def is_on(self, now: datetime) -> bool:
        return self.until is not None and now < self.until


@dataclass
class Deployment:
    """All that most work needs. It gives no way to reach GitHub."""

    settings: Settings
    """Replaced when another model is chosen on the admin page."""
    db: Database
    now: Clock = field(default=real_time, kw_only=True)
    pool: Pool | None = field(default=None, kw_only=True)
    """A command that serves nobody else has none, and builds in a thread."""
    pulls_at_once: int = field(default=BATCH, kw_only=True)

    async def build(
        self, query: Callable[[Connection, *_Arguments], _T], *arguments: *_Arguments, urgent: bool = False
    ) -> _T:
        """Like `db.read`, in another process. The query, its arguments and its result must be picklable."""
        return await self.call(_read, query, arguments, urgent=urgent)

    async def call(
        self, function: Callable[[Database, *_Arguments], _T], *arguments: *_Arguments, urgent: bool = False
    ) -> _T:
        if not self.pool:
            return await asyncio.to_thread(function, self.db, *arguments)
        result: _T = await self.pool.run(function, arguments, urgent=urgent)
        return result


@dataclass
class Runtime(Deployment):
    """For jobs that open a session, or share what a process has learnt."""

    identity: Authenticator
    wake: Callable[[], None] = lambda: None
    """Tells the sweep that a job is due."""
    listings: TTLCache[Hashable, dict[str, Thread]] = field(default_factory=lambda: TTLCache(64, 3600))
    labels: TTLCache[int, str] = field(default_factory=lambda: TTLCache(1024, 600))
    activity: TTLCache[str, object] = field(default_factory=lambda: TTLCache(20_000, 86_400))
    """By node id, what GitHub said of a post's comments when they were last read."""
    model_pause: ModelPause = field(default_factory=ModelPause)

    @property
    def app(self) -> App:
        assert isinstance(self.identity, App)
        return self.identity

    def client(self, installation: int, *, urgent: bool = False) -> Client:
        """An urgent client works for a person who is waiting."""
        pacer = WritePacer(self.db, self.now, self.settings.write_interval, installation, urgent)
        return self.identity.client(installation, pacer.take_turn)

    def session(self, installation: int, *, urgent: bool = False) -> Session:
        return Session(self.db, self.now, self.client(installation, urgent=urgent), self.identity, urgent)


def _read(database: Database, query: Callable[..., _T], arguments: tuple[Any, ...]) -> _T:
    with database.transaction(write=False) as connection:
        return query(connection, *arguments)


Handler = Callable[[Runtime, str], Awaitable[datetime | None]]
"""Takes a job's target, and returns when to run it again, if at all."""


async def with_restarts(handler: Handler, runtime: Runtime, target: str) -> datetime | None:
    for _ in range(_RESTARTS):
        with suppress(Outdated):
            return await handler(runtime, target)
    return await handler(runtime, target)

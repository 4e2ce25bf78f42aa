"""What every job works with: the database, the clock, and GitHub as one installation, at a pace that it allows."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import KW_ONLY, dataclass, field, fields
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Protocol, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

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

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")
# GitHub allows 500 writes an hour. Ordinary work leaves some for people who are waiting.
_HOURLY_WHEN_URGENT = 490
_HOURLY_OTHERWISE = 400
_LONGEST_SLEEP = timedelta(seconds=30)

Clock = Callable[[], datetime]


class Outdated(Exception):
    """What a job read at its start no longer holds, so it begins again."""


class BuildFailed(Exception):
    """Its process died, or took too long."""


class Pool(Protocol):
    async def run(self, query: Callable[..., Any], arguments: tuple[Any, ...], *, urgent: bool) -> Any:
        """Calls it in another process, with a transaction that reads and then the arguments."""

    async def shrink(self) -> None:
        """Stops all idle processes but one, to make room for a large build."""


def real_time() -> datetime:
    return datetime.now(UTC)


@dataclass
class Runtime:
    settings: Settings
    """Replaced when another model is chosen on the admin page."""
    db: Database
    identity: Authenticator
    wake: Callable[[], None] = lambda: None
    """Tells the sweep that a job is due."""
    _: KW_ONLY
    now: Clock = real_time
    pool: Pool | None = None
    """A command that serves nobody else has none, and builds in a thread."""
    urgent: bool = False
    """Whether a person is waiting."""
    pulls_at_once: int = BATCH
    listings: TTLCache[Hashable, dict[str, Thread]] = field(default_factory=lambda: TTLCache(64, 3600))
    labels: TTLCache[int, str] = field(default_factory=lambda: TTLCache(1024, 600))
    labelling: WeakValueDictionary[int, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    """By repository, so that two posts that are written at once do not both create its label."""
    activity: TTLCache[str, object] = field(default_factory=lambda: TTLCache(20_000, 86_400))
    """By node id, what GitHub said of a post's comments when they were last read."""
    paused_until: dict[str | None, datetime] = field(default_factory=dict)
    """By name, the models that have timed out."""

    @property
    def app(self) -> App:
        assert isinstance(self.identity, App)
        return self.identity

    @property
    def is_app(self) -> bool:
        """Otherwise it is one run with a token, which has no earlier record and no later in which to try again."""
        return isinstance(self.identity, App)

    def session(self, installation: int, *, urgent: bool = False) -> "Session":
        shared = {each.name: getattr(self, each.name) for each in fields(Runtime) if each.name != "urgent"}
        return Session(**shared, installation=installation, urgent=urgent)

    async def build(self, query: Callable[[Connection, *_Arguments], _T], *arguments: *_Arguments) -> _T:
        """Like `db.read`, in another process. The query, its arguments and its result must be picklable."""
        if not self.pool:
            return await self.db.read(query, *arguments)
        result: _T = await self.pool.run(query, arguments, urgent=self.urgent)
        return result


Handler = Callable[[Runtime, str], Awaitable[datetime | None]]
"""Takes a job's target, and returns when to run it again, if at all."""


@dataclass(kw_only=True)
class Session(Runtime):
    """The runtime as one installation."""

    installation: int

    @cached_property
    def client(self) -> Client:
        return self.identity.client(self.installation, self._take_turn)

    def board(self, place: Facts, medium: Medium) -> Board:
        if medium == "issue":
            return Issues(self.client, place.name, self.identity.login)
        return Discussions(self.client, place)

    async def _take_turn(self) -> None:
        booked = False
        while not booked:
            turn, booked = await self.db.write(self._book)
            wait = turn - self.now()
            if not booked and wait > _LONGEST_SLEEP:
                raise Wait(wait.total_seconds(), share=True)
            await asyncio.sleep(max(wait.total_seconds(), 0))

    def _book(self, connection: Connection) -> tuple[datetime, bool]:
        """Only urgent work may book ahead, so it is never behind more than one other write."""
        now = self.now()
        gap = max(timedelta(seconds=self.settings.write_interval), timedelta(microseconds=1))
        hourly = _HOURLY_WHEN_URGENT if self.urgent else _HOURLY_OTHERWISE
        turn = installations.next_turn_to_write(connection, self.installation, now, gap, hourly)
        latest = now + _LONGEST_SLEEP if self.urgent else now
        if turn <= latest:
            installations.book_write(connection, self.installation, turn)
        return turn, turn <= latest


def time_for(writes: int, interval: float) -> timedelta:
    """From the first of that many ordinary writes to the last, if there are no others."""
    whole_hours, rest = divmod(max(writes - 1, 0), _HOURLY_OTHERWISE)
    return max(timedelta(hours=whole_hours, seconds=rest * interval), timedelta(seconds=(writes - 1) * interval))

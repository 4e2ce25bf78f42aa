"""Spacing out an installation's writes to GitHub, across all processes."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.github.errors import Wait
from bot.store import installations
from bot.store.database import Database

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

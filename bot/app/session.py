"""What a job needs to work on one installation: the database, the clock, and GitHub as that installation."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from bot.channels.boards import Board, Discussions, Issues
from bot.config.digest_yml import Medium
from bot.domain.github_records import Facts
from bot.github.auth import Authenticator
from bot.github.client import Client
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

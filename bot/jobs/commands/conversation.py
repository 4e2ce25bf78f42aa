"""One comment being answered."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from bot.digest.change import Person
from bot.github.client import Client
from bot.github.people import account_key
from bot.jobs.commands.model import Command
from bot.jobs.posting.target import Target
from bot.jobs.runtime import Runtime
from bot.store import wishes
from bot.store.requests import Request


class Declined(Exception):
    """Why a command is not carried out, in Markdown for the commenter."""


@dataclass(eq=False)
class Conversation:
    runtime: Runtime
    client: Client
    target: Target
    request: Request
    commands: list[Command]
    paragraphs: list[str] = field(default_factory=list)
    sources: set[int] = field(default_factory=set)
    """The repositories that the reply draws on."""
    corrects: bool = False
    """Whether the post must be written again."""

    @property
    def commenter(self) -> Person:
        return Person(account_key(self.request.comment.user_id), self.request.comment.login)

    @property
    def at(self) -> datetime:
        """Comments have times in whole seconds, so their ids settle a tie."""
        return self.request.comment.written_at + timedelta(microseconds=self.request.comment.id % 1_000_000)

    @property
    def room(self) -> int:
        return 60_000 // len(self.commands)

    def say(self, markdown: str, sources: Iterable[int] = ()) -> None:
        if markdown not in self.paragraphs:
            self.paragraphs.append(markdown)
        self.sources.update(sources)

    async def choose(self, subject: str, name: str, value: Any) -> None:
        await self.runtime.db.write(wishes.choose, self.target.estate.id, subject, name, value, self.at)

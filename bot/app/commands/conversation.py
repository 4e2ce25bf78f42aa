"""One comment being answered."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection

from bot.app.commands.command_types import Command, Ref
from bot.app.commands.parse import understood_in
from bot.app.digests.inputs import DigestInputs, for_digest
from bot.app.runtime import Session
from bot.app.target import Target
from bot.config.digest_yml import Config
from bot.domain.change import Person
from bot.domain.period import Period, parse_period
from bot.errors import InputError
from bot.github.accounts import account_key
from bot.github.repository_facts import can_write
from bot.render.folds import size
from bot.render.markdown_escaping import code, escape
from bot.store import preferences
from bot.store.rows import Repo, Request
from bot.writing.spans import some_of

_T = TypeVar("_T")
Said = tuple[str, list[int]]
"""Markdown, and the repositories that it draws on."""
Search = Callable[[DigestInputs, Target, Sequence[Ref]], _T]
_LONGEST_REPLY = 64_000
_FOR_SHORT_ANSWERS = 8_000
series = partial(some_of, limit=8)


class Declined(Exception):
    """Why a command is not carried out, in Markdown for the commenter."""


@dataclass(eq=False)
class Conversation:
    session: Session
    target: Target
    request: Request
    commands: list[Command]
    paragraphs: list[str] = field(default_factory=list)
    sources: set[int] = field(default_factory=set)
    """The repositories that the reply draws on."""
    corrects: bool = False
    """Whether the post must be written again."""
    search_in: tuple[Target, Config] | None = None
    """Where the changes that it names are looked for, if not in this digest as it is configured now."""

    @property
    def commenter(self) -> Person:
        return Person(account_key(self.request.comment.user_id), self.request.comment.login)

    @property
    def outsider(self) -> str | None:
        """The commenter's key, unless they have write access."""
        return None if self.request.role == "writer" else self.commenter.key

    @property
    def at(self) -> datetime:
        """Comments have times in whole seconds, so their ids settle a tie."""
        return self.request.comment.written_at + timedelta(microseconds=self.request.comment.id % 1_000_000)

    def asks(self, *verbs: str) -> list[Command]:
        return [command for command in self.commands if command.verb in verbs]

    @property
    def room(self) -> int:
        """For each long answer."""
        long = len(self.asks("me", "profile"))
        return (_LONGEST_REPLY - _FOR_SHORT_ANSWERS) // long

    @property
    def reply(self) -> str:
        text = ""
        for paragraph in self.paragraphs:
            if size(text + paragraph) > _LONGEST_REPLY:
                return f"{text}The other answers do not fit in one comment."
            text += f"{paragraph}\n\n"
        return text.strip()

    def period(self, typed: str) -> Period:
        try:
            return parse_period(typed, self.session.now().astimezone(self.target.config().zone).date())
        except InputError as error:
            raise Declined(f"I could not follow that period: {escape(str(error))}.") from None

    def say(self, markdown: str, sources: Iterable[int] = (), *, first: bool = False) -> None:
        if markdown not in self.paragraphs:
            self.paragraphs.insert(0 if first else len(self.paragraphs), markdown)
        self.sources.update(sources)

    def say_how_to_undo(self, *commands: str) -> None:
        """Only to someone who asked in plain words."""
        if understood_in(self.request.comment.body):
            self.say(f"To undo that: {series([code(f'/digest {each}') for each in commands])}.")

    async def look_up(self, find: Search[_T], refs: Sequence[Ref]) -> _T:
        target, config = self.search_in or (self.target, self.target.config())
        return await self.session.build(_look_up, find, target, config, refs, self.session.settings.github_server_url)

    async def can_write(self, repo: Repo) -> bool:
        if self.target.place and repo.id == self.target.place.id:
            return not self.outsider
        return await can_write(self.session.client, repo.name, self.request.comment.login)

    async def choose_for_digest(self, name: str, value: Any) -> None:
        choice = str(self.target.id), name, value, self.at, self.outsider
        await self.session.db.write(preferences.choose, self.target.installed.id, *choice)

    async def choose_for_commenter(self, name: str, value: Any) -> None:
        choice = self.commenter.key, name, value, self.at
        await self.session.db.write(preferences.choose, self.target.installed.id, *choice)


def _look_up(
    connection: Connection, find: Search[_T], target: Target, config: Config, refs: Sequence[Ref], server: str
) -> _T:
    return find(for_digest(connection, target.audience, target.id, config, server), target, refs)

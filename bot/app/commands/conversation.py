"""One comment being answered, and what its author may ask."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any

from bot.app.commands.grammar import Command
from bot.app.commands.parse import understood_in
from bot.app.runtime import Session
from bot.app.target import Target
from bot.domain.change import Person
from bot.domain.github_records import Comment
from bot.domain.period import Period, parse_period
from bot.errors import InputError
from bot.github.accounts import account_key, find_account
from bot.render.markdown_escaping import code, escape, size
from bot.store import preferences
from bot.store.rows import Request, Role
from bot.writing.spans import some_of

Said = tuple[str, list[int]]
"""Markdown, and the repositories that it draws on."""
_LONGEST_REPLY = 64_000
_FOR_SHORT_ANSWERS = 8_000
REFUSAL = "That command needs write access to this repository. `/digest help` lists those that anyone may use."
MEMORY = timedelta(days=1)
_HOUR = timedelta(hours=1)
_ANYONE = ("me", "subscribe", "unsubscribe", "optout", "optin", "help", "ask", "plain", "unsure", "mistake")
_ONLY_WRITERS = ("publish", "always", "forget", "rules")
_AUTHORS = ("retitle", "why")
"""Anyone may try these. Whether the change is theirs is known only once it is found."""
_DAILY_FOR_ONE: dict[Role, int] = {"reader": 5, "subject": 30}
_DAILY_REFUSALS = 2
_HOURLY_IN_THREAD = 20
_HOURLY_IN_INSTALLATION = 40
series = partial(some_of, limit=8)


def role_of(comment: Comment, subject: str | None, *, can_write: bool) -> Role:
    """`subject` is the key of the person whom the digest is about."""
    return "writer" if can_write else "subject" if subject == account_key(comment.user_id) else "reader"


def may_use(role: Role, command: Command, login: str) -> bool:
    if role == "writer" or command.verb in (*_ANYONE, *_AUTHORS):
        return True
    if command.verb == "profile":
        return role == "subject" and (command.value or login).lower() == login.lower()
    return role == "subject" and command.verb not in _ONLY_WRITERS


def is_flooding(role: Role, comment: Comment, commands: Sequence[Command], answered: Sequence[Comment]) -> bool:
    """`answered` are the recent comments by people of this role that got a reply."""
    if role == "writer":
        return False
    in_hour = [each for each in answered if each.written_at > comment.written_at - _HOUR]
    own = sum((each.user_id, each.thread) == (comment.user_id, comment.thread) for each in answered)
    refused = not any(may_use(role, command, comment.login) for command in commands)
    return (
        own >= (_DAILY_REFUSALS if refused else _DAILY_FOR_ONE[role])
        or sum(each.thread == comment.thread for each in in_hour) >= _HOURLY_IN_THREAD
        or len(in_hour) >= _HOURLY_IN_INSTALLATION
    )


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
    search_in: Target | None = None
    """In a replay, the digest in which the changes that it names are looked for."""

    def __post_init__(self) -> None:
        comment = self.request.comment
        self.commenter = Person(account_key(comment.user_id), comment.login)
        self.outsider = None if self.request.role == "writer" else self.commenter.key
        """The commenter's key, unless they have write access."""
        self.at = comment.written_at + timedelta(microseconds=comment.id % 1_000_000)
        """Comments have times in whole seconds, so their ids settle a tie."""
        self.room = (_LONGEST_REPLY - _FOR_SHORT_ANSWERS) // max(len(self.asks("me", "profile")), 1)
        """For each long answer."""

    def asks(self, *verbs: str) -> list[Command]:
        return [command for command in self.commands if command.verb in verbs]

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

    async def account(self, login: str) -> Person:
        if not (person := await find_account(self.session.client, login)):
            raise Declined(f"No person on GitHub has the login {code(login)}.")
        return person

    def say(self, markdown: str, sources: Iterable[int] = (), *, first: bool = False) -> None:
        if markdown not in self.paragraphs:
            self.paragraphs.insert(0 if first else len(self.paragraphs), markdown)
        self.sources.update(sources)

    def say_how_to_undo(self, *commands: str) -> None:
        """Only to someone who asked in plain words."""
        if understood_in(self.request.comment.body):
            self.say(f"To undo that: {series([code(f'/digest {each}') for each in commands])}.")

    async def choose_for_digest(self, name: str, value: Any) -> None:
        choice = str(self.target.id), name, value, self.at, self.outsider
        await self.session.db.write(preferences.choose, self.target.installed.id, *choice)

    async def choose_for_commenter(self, name: str, value: Any) -> None:
        choice = self.commenter.key, name, value, self.at
        await self.session.db.write(preferences.choose, self.target.installed.id, *choice)

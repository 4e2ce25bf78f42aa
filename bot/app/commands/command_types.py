"""What a comment can ask for, and who may ask it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from bot.domain.change import Change
from bot.domain.github_records import Comment
from bot.github.accounts import account_key
from bot.store.rows import Role


@dataclass(frozen=True)
class Ref:
    """A change as typed: a number or a commit id, never both."""

    repository: str | None = None
    """`owner/name` or just `name`, in the case typed."""
    number: int | None = None
    sha: str | None = None
    """Lower case, and perhaps only the first seven digits."""

    def __str__(self) -> str:
        if self.number is not None:
            return f"{self.repository or ''}#{self.number}"
        return f"{self.repository}@{self.sha}" if self.repository else str(self.sha)

    def means(self, change: Change) -> bool:
        """If the change is in the repository meant."""
        if self.sha is None:
            return change.number == self.number
        return any(sha.startswith(self.sha) for sha in (change.sha, *(commit.sha for commit in change.branch_commits)))


@dataclass(frozen=True)
class Command:
    verb: str
    """A command's name; `plain` for words still to be put into commands; `unsure` or `mistake` where reading failed."""
    refs: tuple[Ref, ...] = ()
    value: str = ""
    """What it names: a kind, a style, a login, a sort of rule or a rule's number."""
    text: str = ""
    """What the commenter wrote freely, a period, or the reply to a mistake."""

    @property
    def resets(self) -> bool:
        return self.text.strip(".").lower() in ("reset", "clear", "none")


PUBLISH = Command("publish")
CORRECTIONS = ("move", "hide", "show", "highlight", "fold", "retitle", "why", "credit", "group", "ungroup")
CHOICES = (*CORRECTIONS, "regenerate", "note", "subscribe", "unsubscribe", "optout", "optin", "always", "forget")
"""What is stored, and outlasts its comment."""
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

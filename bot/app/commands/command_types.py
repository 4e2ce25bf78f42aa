"""What a comment can ask for, and who may ask it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from bot.config.digest_yml import Style
from bot.domain.change import Change
from bot.domain.corrections import Place, RuleKind
from bot.domain.github_records import Comment
from bot.github.accounts import account_key
from bot.store.comment_requests import Role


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

    @classmethod
    def to(cls, change: Change, *, in_its_repository: bool) -> "Ref":
        return cls(
            None if in_its_repository else change.repository, change.number, None if change.number else change.sha[:10]
        )

    def means(self, change: Change) -> bool:
        """If the change is in the repository meant."""
        if self.sha is None:
            return change.number == self.number
        return any(sha.startswith(self.sha) for sha in (change.sha, *(commit.sha for commit in change.branch_commits)))


@dataclass(frozen=True)
class Regenerate:
    style: Style | None = None
    guidance: str | None = None

    @property
    def resets(self) -> bool:
        return (self.guidance or "").strip(".").lower() in ("reset", "clear", "none")


@dataclass(frozen=True)
class Move:
    ref: Ref
    kind: Place


@dataclass(frozen=True)
class Hide:
    refs: tuple[Ref, ...]


@dataclass(frozen=True)
class Show:
    refs: tuple[Ref, ...]


@dataclass(frozen=True)
class Highlight:
    refs: tuple[Ref, ...]


@dataclass(frozen=True)
class Retitle:
    ref: Ref
    text: str


@dataclass(frozen=True)
class Why:
    ref: Ref
    text: str | None = None


@dataclass(frozen=True)
class Credit:
    ref: Ref
    login: str


@dataclass(frozen=True)
class Group:
    refs: tuple[Ref, ...]


@dataclass(frozen=True)
class Ungroup:
    refs: tuple[Ref, ...]


@dataclass(frozen=True)
class Note:
    text: str | None = None


@dataclass(frozen=True)
class Publish:
    pass


@dataclass(frozen=True)
class Me:
    pass


@dataclass(frozen=True)
class Subscribe:
    pass


@dataclass(frozen=True)
class Unsubscribe:
    pass


@dataclass(frozen=True)
class OtherPeriod:
    typed: str
    """What `last-week` means depends on the time zone, so it is read when it is carried out."""


@dataclass(frozen=True)
class ShowProfile:
    login: str | None = None
    period: str | None = None


@dataclass(frozen=True)
class OptOut:
    pass


@dataclass(frozen=True)
class OptIn:
    pass


@dataclass(frozen=True)
class Help:
    pass


@dataclass(frozen=True)
class Always:
    kind: RuleKind
    value: str


@dataclass(frozen=True)
class Forget:
    number: int


@dataclass(frozen=True)
class ListRules:
    pass


@dataclass(frozen=True)
class Ask:
    question: str


@dataclass(frozen=True)
class PlainWords:
    """A request that has still to be put into commands."""

    text: str


@dataclass(frozen=True)
class Unsure:
    """What plain words may have meant, as it would follow `/digest`. Empty if nothing came near."""

    command: str


@dataclass(frozen=True)
class Mistake:
    typed: str
    """The start of the line, as typed. Show it as code."""
    problem: str
    """One plain sentence that holds nothing the commenter typed."""
    suggestion: str | None = None
    """A whole command line, which may repeat what was typed. Show it as code."""


Correction = Move | Hide | Show | Highlight | Retitle | Why | Credit | Group | Ungroup
Choice = Correction | Regenerate | Note | Subscribe | Unsubscribe | OptOut | OptIn | Always | Forget
"""What is stored, and outlasts its comment."""
Command = Choice | Publish | Me | OtherPeriod | ShowProfile | Help | ListRules | Ask | PlainWords | Unsure | Mistake

REFUSAL = "That command needs write access to this repository. `/digest help` lists those that anyone may use."
MEMORY = timedelta(days=1)
_HOUR = timedelta(hours=1)
_ANYONE = (Me, Subscribe, Unsubscribe, OptOut, OptIn, Help, Ask, PlainWords, Unsure, Mistake)
_AUTHORS = (Retitle, Why)
"""Anyone may try these. Whether the change is theirs is known only once it is found."""
_DAILY_FOR_ONE: dict[Role, int] = {"reader": 5, "subject": 30}
_DAILY_REFUSALS = 2
_HOURLY_IN_THREAD = 20
_HOURLY_IN_INSTALLATION = 40


def role_of(comment: Comment, subject: str | None, *, can_write: bool) -> Role:
    """`subject` is the key of the person whom the digest is about."""
    return "writer" if can_write else "subject" if subject == account_key(comment.user_id) else "reader"


def may_use(role: Role, command: Command, login: str) -> bool:
    if role == "writer" or isinstance(command, (*_ANYONE, *_AUTHORS)):
        return True
    if isinstance(command, ShowProfile):
        return role == "subject" and (command.login or login).lower() == login.lower()
    return role == "subject" and not isinstance(command, Publish | Always | Forget | ListRules)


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

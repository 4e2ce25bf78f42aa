"""Who may use which command, and how often we answer them aloud."""

from collections.abc import Sequence
from datetime import timedelta

from bot.jobs.commands import model
from bot.jobs.commands.model import Command
from bot.records import Comment
from bot.store.requests import Role

MEMORY = timedelta(days=1)
_HOUR = timedelta(hours=1)
_ANYONE = (model.Me, model.Subscribe, model.Unsubscribe, model.OptOut, model.OptIn, model.Help, model.Mistake)
_DAILY_FOR_ONE: dict[Role, int] = {"reader": 5, "subject": 30}
_DAILY_REFUSALS = 2
_HOURLY_IN_THREAD = 20
_HOURLY_IN_INSTALLATION = 40


def may_use(role: Role, command: Command, login: str) -> bool:
    if role == "writer" or isinstance(command, _ANYONE):
        return True
    if isinstance(command, model.ShowProfile):
        return role == "subject" and (command.login or login).lower() == login.lower()
    return role == "subject" and not isinstance(command, model.Publish)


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

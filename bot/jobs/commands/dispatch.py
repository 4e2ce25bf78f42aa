"""Carrying out one comment's commands, as far as its author may."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from sqlalchemy.exc import SQLAlchemyError

from bot.github.errors import GitHubError, Wait
from bot.jobs.commands import model, personal, posting, regenerate
from bot.jobs.commands.access import may_use
from bot.jobs.commands.conversation import Conversation, Declined
from bot.jobs.commands.corrections import correct
from bot.jobs.commands.model import Command, Ref
from bot.jobs.posting.target import Obstacle
from bot.jobs.runtime import Outdated
from bot.render.text import code, escape
from bot.resources import TEMPLATES

_log = logging.getLogger(__name__)
_NEEDS_A_REPLY = (model.Me, model.ShowProfile, model.OtherMonth)
_REFUSAL = "That command needs write access to this repository. `/digest help` lists those that anyone may use."


async def carry_out(talk: Conversation, commands: Sequence[Command]) -> None:
    assert talk.request.role
    for command, alike in groupby(commands, _without_ref):
        if not may_use(talk.request.role, command, talk.request.comment.login):
            talk.say(_REFUSAL)
        elif not (talk.request.silent and isinstance(command, _NEEDS_A_REPLY)):
            try:
                await _obey(talk, command, [each.ref for each in alike if isinstance(each, model.Move | model.Credit)])
            except (Declined, Obstacle) as reason:
                talk.say(str(reason))
            except (GitHubError, Wait, Outdated, SQLAlchemyError):
                raise
            except Exception:
                # Trying again would not help, and would hold up every later comment on the post.
                _log.exception("a command on %s failed", talk.target.post.key)
                talk.say("Something went wrong with that command. The server's log has the cause.")


def _without_ref(command: Command) -> Command:
    """`move #1 #2 fix` is read as two commands, and answered as one."""
    return replace(command, ref=Ref()) if isinstance(command, model.Move | model.Credit) else command


async def _obey(talk: Conversation, command: Command, refs: Sequence[Ref]) -> None:
    match command:
        case model.Regenerate():
            await regenerate.remember(talk, command)
        case model.Note(text=text):
            await talk.choose(str(talk.target.id), "note", text)
            talk.corrects = True
            talk.say("Saved the note." if text else "Removed the note.")
        case model.Publish():
            await posting.publish_draft(talk)
        case model.OtherMonth(month=month):
            await posting.post_month(talk, month)
        case model.Me():
            await personal.show_own_part(talk)
        case model.ShowProfile(login=login):
            await personal.show_profile(talk, login)
        case model.Subscribe() | model.Unsubscribe():
            await personal.set_subscribed(talk, isinstance(command, model.Subscribe))
        case model.OptOut() | model.OptIn():
            await personal.set_opted_out(talk, isinstance(command, model.OptOut))
        case model.Help():
            talk.say((TEMPLATES / "markdown" / "help.md").read_text("utf-8").strip())
        case model.Mistake(typed=typed, problem=problem, suggestion=suggestion):
            advice = f"Try {code(suggestion)}." if suggestion else "`/digest help` lists the commands."
            talk.say(f"I could not follow {code(typed)}. {escape(problem)} {advice}")
        case model.Move() | model.Credit():
            await correct(talk, command, refs)
        case model.Retitle(ref=ref):
            await correct(talk, command, [ref])
        case _:
            await correct(talk, command, command.refs)

"""Carrying out the commands that wait on a post: together, so that a burst costs one reading and one rewrite."""

from sqlalchemy import Connection

from bot.github.client import Client
from bot.jobs.commands import model, personal, posting, regenerate
from bot.jobs.commands.access import may_use
from bot.jobs.commands.acknowledge import commands_in
from bot.jobs.commands.conversation import Conversation, Declined
from bot.jobs.commands.corrections import correct
from bot.jobs.commands.model import Command
from bot.jobs.commands.replies import send_replies
from bot.jobs.posting.publish import refresh
from bot.jobs.posting.target import Obstacle, Target, locate
from bot.jobs.runtime import Runtime
from bot.render.text import code, escape
from bot.resources import TEMPLATES
from bot.store import posts, requests

_NEEDS_A_REPLY = (model.Me, model.ShowProfile, model.OtherMonth)


async def answer(runtime: Runtime, key: str) -> None:
    target = await runtime.db.read(locate, key)
    if not target or not target.post.node_id:
        return
    client = runtime.client(target.estate.id, urgent=True)
    talks = [
        Conversation(runtime, client, target, request, await commands_in(runtime, request.comment))
        for request in await runtime.db.read(requests.on_thread, target.post.node_id, "accepted")
    ]
    if talks:
        await _answer_all(runtime, client, target, talks)
    await send_replies(runtime, client, key)


async def _answer_all(runtime: Runtime, client: Client, target: Target, talks: list[Conversation]) -> None:
    key, regenerating = target.post.key, [talk for talk in talks if _regenerates(talk)]
    all_read = not regenerating or await regenerate.read_again(runtime, client, target)
    located = await runtime.db.read(locate, key)
    for talk in talks:
        talk.target = located or target
        for command in talk.commands:
            await _try(talk, command)
    if any(talk.corrects for talk in talks):
        written = await refresh(runtime, key, urgent=True, afresh=bool(regenerating))
        post = await runtime.db.read(posts.get, key)
        for talk in talks:
            if talk.corrects and post and post.reason:
                talk.say(f"The post was not rewritten. {post.reason}")
            elif written and talk in regenerating and (talk is regenerating[-1] or _says_more(talk)):
                regenerate.report(talk, written, all_read)
    await runtime.db.write(_finish, key, talks)


async def _try(talk: Conversation, command: Command) -> None:
    assert talk.request.role
    if not may_use(talk.request.role, command, talk.request.comment.login):
        talk.say("That command needs write access to this repository. `/digest help` lists those that anyone may use.")
    elif not (talk.request.silent and isinstance(command, _NEEDS_A_REPLY)):
        try:
            await _carry_out(talk, command)
        except (Declined, Obstacle) as reason:
            talk.say(str(reason))


async def _carry_out(talk: Conversation, command: Command) -> None:
    match command:
        case model.Regenerate():
            await regenerate.remember(talk, command)
        case model.Note(text=text):
            await talk.choose(str(talk.target.id), "note", text)
            talk.corrects = True
            talk.say("The note is saved." if text else "The note is removed.")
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
            advice = f"Did you mean {code(suggestion)}?" if suggestion else "`/digest help` lists the commands."
            talk.say(f"I could not follow {code(typed)}. {escape(problem)} {advice}")
        case _:
            await correct(talk, command)


def _regenerates(talk: Conversation) -> bool:
    """Past their limit, a contributor's wishes are kept, but cost no reading and no model."""
    asks = any(isinstance(command, model.Regenerate) for command in talk.commands)
    return asks and talk.request.role != "reader" and not talk.request.silent


def _says_more(talk: Conversation) -> bool:
    return any(not isinstance(command, model.Regenerate) for command in talk.commands)


def _finish(connection: Connection, key: str, talks: list[Conversation]) -> None:
    for talk in talks:
        if talk.paragraphs and not talk.request.silent:
            requests.add_reply(connection, talk.request.key, key, "\n\n".join(talk.paragraphs), sorted(talk.sources))
        requests.change(connection, talk.request.key, state="answered", contents_before=None)

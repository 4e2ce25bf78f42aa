"""Sending a digest that `digestbot post` has posted. No database outlasts the run, so the post keeps the record."""

import asyncio
from collections.abc import Callable

from bot.app.publish.destination import Target
from bot.app.publish.withdrawal import board_of
from bot.app.runtime import Deployment, Runtime
from bot.app.send.compose_message import channel_for, compose_message
from bot.app.send.due_deliveries import Withheld, as_sentence, explain
from bot.channels import markers
from bot.channels.send_failures import NotNow, Rejected, Unclear
from bot.channels.senders import sender_for
from bot.config.addresses import Channel
from bot.github.errors import Unavailable
from bot.render.document import Document

_ATTEMPTS = 3
_LONGEST_WAIT = 120


class NotSent(Exception):
    """Its text is for the person who ran the command."""


async def send_once(runtime: Runtime, target: Target, name: str, *, again: bool) -> str | None:
    """Returns a remark, if there is one to make. Raises NotSent."""
    session = runtime.session(target.installed.id)
    assert target.post.thread
    current = await (await board_of(session, target)).fetch(target.post.thread)
    if name in markers.sent_to(current.body) and not again:
        return None
    try:
        channel = channel_for(runtime.settings, target, name)
        document = await compose_message(runtime, session, target, channel)
    except Withheld as withheld:
        remark = f"not sent to {name}. {explain(withheld.reason, name)}"
        if withheld.reason == "no_channel":
            raise NotSent(remark) from None
        return remark
    await _record(runtime, target, lambda sent: sent | {name})
    try:
        refused = await _send(runtime, channel, document)
    except Unclear as failure:
        advice = "Look there; if it is missing, run again with --resend"
        raise NotSent(f"it may not have reached {name}. {as_sentence(str(failure))} {advice} {name}") from None
    except (NotNow, Rejected) as failure:
        await _record(runtime, target, lambda sent: sent - {name})
        raise NotSent(f"not sent to {name}. {as_sentence(str(failure))} The next run tries again") from None
    return f"sent to {name}, but {refused}" if refused else f"sent to {name}"


async def _send(deployment: Deployment, channel: Channel, document: Document) -> str | None:
    sender = sender_for(channel, deployment.settings)
    for _ in range(_ATTEMPTS - 1):
        try:
            return await sender.send(document)
        except NotNow as failure:
            if failure.retry_after > _LONGEST_WAIT:
                raise
            await asyncio.sleep(max(failure.retry_after, deployment.settings.retry_delay))
    return await sender.send(document)


async def _record(runtime: Runtime, target: Target, change: Callable[[set[str]], set[str]]) -> None:
    board = await board_of(runtime.session(target.installed.id), target)

    async def write() -> None:
        assert target.post.thread
        current = await board.fetch(target.post.thread)
        await board.update(
            current, current.title, markers.with_sent_to(current.body, change(markers.sent_to(current.body)))
        )

    try:
        await write()
    except Unavailable:
        await asyncio.sleep(runtime.settings.retry_delay)
        await write()

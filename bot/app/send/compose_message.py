"""From a post to what one channel may be told of it."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from bot.app.deliver.withdrawal import board_of
from bot.app.deliver.write_post import is_edited
from bot.app.digests.edit_job import MESSAGES_WAIT, ask_editor
from bot.app.digests.make import MadeDigest
from bot.app.digests.post import made_for, title_of_post
from bot.app.publish.destination import Target
from bot.app.publish.privacy_check import clear
from bot.app.publish.reasons import Obstacle
from bot.app.runtime import Runtime
from bot.app.send.due_deliveries import Withheld, channels_for
from bot.app.session import Session
from bot.channels.boards import Gone
from bot.config.addresses import Channel
from bot.config.settings import Settings
from bot.github.auth import App
from bot.github.errors import Unavailable
from bot.render.document import Document, digest_document
from bot.store import posts
from bot.store.editions import StoredEdition
from bot.store.posts import Contents
from bot.store.repositories import Repo


@dataclass(frozen=True)
class _Message:
    target: Target
    sources: list[Repo]
    before: Contents
    title: str
    """Of the post."""
    document: Document
    """Still without the post's address."""
    awaited: StoredEdition | None
    size: int


class AwaitsEditor(Exception):
    """A message cannot be corrected later, so it waits a while for the editor's text."""


def channel_for(settings: Settings, target: Target, name: str) -> Channel:
    """Raises Withheld."""
    if not target.installed.config(target.repo):
        raise Withheld("post_unavailable")
    if name not in channels_for(target.installed, target.repo, target.post.team):
        raise Withheld("not_wanted")
    if not (channel := settings.channel(name, target.installed.installation.login)):
        raise Withheld("no_channel")
    if target.repo and target.repo.visibility != "public" and not channel.private:
        raise Withheld("private")
    return channel


def made_for_channel(connection: Connection, settings: Settings, target: Target, channel: Channel) -> MadeDigest:
    """No channel sees more than the post's own readers do. Raises Withheld."""
    try:
        made = made_for(connection, settings, replace(target, public_only=not channel.private))
    except Obstacle as obstacle:
        is_private = obstacle.reason == "nothing_visible" and not channel.private
        raise Withheld("nothing_public" if is_private else "post_unavailable") from None
    if made.digest.is_quiet:
        raise Withheld("nothing_public" if not (channel.private or target.repo) else "post_unavailable")
    return made


async def compose_message(runtime: Runtime, session: Session, target: Target, channel: Channel) -> Document:
    """GitHub is asked last whether all of it may still be seen, so send it at once. Raises Withheld and the like."""
    if not (target.post.state == "posted" and target.post.thread and target.place):
        raise Withheld("post_unavailable")
    message = await runtime.build(_message, runtime.settings, target, channel)
    if message.awaited and target.post.reason != "edited" and _is_worth_waiting(runtime, message.awaited):
        await runtime.db.write(ask_editor, target, message.awaited, message.size, runtime.now())
        raise AwaitsEditor
    await clear(session, message.target.audience, message.sources)
    try:
        current = await (await board_of(session, target)).fetch(target.post.thread)
    except Gone as gone:
        if gone.is_certain or target.post.missing_since:
            raise Withheld("post_unavailable") from None
        raise Unavailable("GitHub does not find the post") from gone
    url = current.url if _may_see_post(target, channel) else None
    if not is_edited(current, message.before, message.title):
        return replace(message.document, url=url)
    # The record may hold just what its editor took out, so the message only points to the post.
    if not url:
        raise Withheld("edited")
    return Document(current.title, url)


def _may_see_post(target: Target, channel: Channel) -> bool:
    return channel.private or bool(target.place and target.place.visibility == "public")


def _is_worth_waiting(runtime: Runtime, awaited: StoredEdition) -> bool:
    """One run with a token has no later in which to try again."""
    if not (awaited.failure and awaited.failing_since):
        return True
    is_passing = runtime.now() < awaited.failing_since + MESSAGES_WAIT
    return is_passing and isinstance(runtime.identity, App)


def _message(connection: Connection, settings: Settings, target: Target, channel: Channel) -> _Message:
    made = made_for_channel(connection, settings, target, channel)
    return _Message(
        replace(target, public_only=not channel.private),
        list(made.inputs.sources.values()),
        replace(posts.contents(connection, target.post.key), changes={}),
        title_of_post(target, made.digest),
        digest_document(made.digest, made.narrative),
        replace(made.stored, text=None) if made.awaits_editor else None,
        made.digest.totals.changes,
    )

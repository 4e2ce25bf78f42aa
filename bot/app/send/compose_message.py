"""From a post to what one channel may be told of it."""

import asyncio
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from bot.analysis.digest import Digest
from bot.app.deliver.withdrawal import board_of
from bot.app.deliver.write_post import is_edited
from bot.app.publish.compose import Gathered, gather
from bot.app.publish.destination import Target
from bot.app.publish.privacy_check import clear
from bot.app.publish.reasons import Obstacle
from bot.app.publish.writer_choice import ask_model
from bot.app.runtime import Runtime, Sealed
from bot.app.send.due_deliveries import Withheld, channels_for
from bot.app.session import Session
from bot.channels.boards import Gone
from bot.config.addresses import Channel
from bot.config.settings import Settings
from bot.github.errors import Unavailable
from bot.render.document import Document, digest_document
from bot.store.posts import Contents
from bot.store.repositories import Repo
from bot.writing.brief import Brief
from bot.writing.builtin import outline
from bot.writing.narrative import Narrative


@dataclass(frozen=True)
class _Message:
    target: Target
    sources: list[Repo]
    before: Contents
    title: str
    """Of the post."""
    document: Document
    """By the built-in writer, and still without the post's address."""
    brief: Brief
    for_model: Sealed[Digest] | None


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


def gather_for(connection: Connection, settings: Settings, target: Target, channel: Channel) -> Gathered:
    """No channel sees more than the post's own readers do. Builds the digest. Raises Withheld."""
    try:
        gathered = gather(connection, settings, replace(target, public_only=not channel.private))
    except Obstacle as obstacle:
        is_private = obstacle.reason == "nothing_visible" and not channel.private
        raise Withheld("nothing_public" if is_private else "post_unavailable") from None
    if not _may_see_post(target, channel):
        gathered = _without_comments(gathered)
    if gathered.digest.is_quiet:
        raise Withheld("nothing_public" if not (channel.private or target.repo) else "post_unavailable")
    return gathered


async def compose_message(runtime: Runtime, session: Session, target: Target, channel: Channel) -> Document:
    """GitHub is asked last whether all of it may still be seen, so send it at once. Raises Withheld and Outdated."""
    if not (target.post.state == "posted" and target.post.thread and target.place):
        raise Withheld("post_unavailable")
    message = await runtime.build(_plain_message, runtime.settings, target, channel)
    document = await _by_model(runtime, session, message) or message.document
    await clear(session, message.target.audience, message.sources)
    try:
        current = await (await board_of(session, target)).fetch(target.post.thread)
    except Gone as gone:
        if gone.is_certain or target.post.missing_since:
            raise Withheld("post_unavailable") from None
        raise Unavailable("GitHub does not find the post") from gone
    url = current.url if _may_see_post(target, channel) else None
    if not is_edited(current, message.before, message.title):
        return replace(document, url=url)
    # The record may hold just what its editor took out, so the message only points to the post.
    if not url:
        raise Withheld("edited")
    return Document(current.title, url)


def _may_see_post(target: Target, channel: Channel) -> bool:
    return channel.private or bool(target.place and target.place.visibility == "public")


def _without_comments(gathered: Gathered) -> Gathered:
    """Words that were typed under a private post may tell of private work."""
    material = gathered.material
    removed_reasons = {id_: reason for id_, reason in material.corrections.reasons.items() if not reason}
    corrections = replace(material.corrections, note=None, titles={}, reasons=removed_reasons)
    brief = replace(gathered.brief, guidance=None)
    return replace(gathered, material=replace(material, corrections=corrections), brief=brief)


def _plain_message(connection: Connection, settings: Settings, target: Target, channel: Channel) -> _Message:
    gathered = gather_for(connection, settings, target, channel)
    digest = gathered.digest
    return _Message(
        gathered.target,
        list(gathered.material.sources.values()),
        gathered.before,
        gathered.title,
        digest_document(digest, outline.write(digest, gathered.brief.style), None),
        gathered.brief,
        Sealed(digest) if gathered.has_model else None,
    )


async def _by_model(runtime: Runtime, session: Session, message: _Message) -> Document | None:
    """A model's answers for the post are remembered, so the same work costs nothing more."""
    if not message.for_model:
        return None
    await clear(session, message.target.audience, message.sources)
    digest = await asyncio.to_thread(message.for_model.open)
    narrative = await ask_model(
        runtime,
        session.client,
        message.target.post,
        message.sources,
        lambda writer: writer.write(digest, message.brief),
    )
    return await runtime.build(_document, message.for_model, narrative) if narrative else None


def _document(_: Connection, digest: Sealed[Digest], narrative: Narrative) -> Document:
    return digest_document(digest.open(), narrative, None)

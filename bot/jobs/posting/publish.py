"""The jobs that bring a post in line with the record: all of it, or only what its readers may no longer see."""

import asyncio
import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.github import markers
from bot.github.boards import Gone, NoSuchCategory
from bot.github.client import Client
from bot.github.errors import Refused
from bot.github.people import current_account
from bot.jobs.posting import notices
from bot.jobs.posting.clearance import clear
from bot.jobs.posting.closing import finish
from bot.jobs.posting.compose import Composition, compose
from bot.jobs.posting.delivery import Delivery
from bot.jobs.posting.target import Obstacle, Target, locate
from bot.jobs.posting.withdrawal import is_leaking, withdraw_post, withdraw_replies
from bot.jobs.posting.words import model_writer
from bot.jobs.runtime import Outdated, Runtime
from bot.render.text import code
from bot.store import people, posts

_log = logging.getLogger(__name__)
QUIET = "No work by people landed in that month."
EDITED = "Someone has edited the post by hand, so only `/digest regenerate` rewrites it."
READING = "Its history is still being read."
_LOOK_AGAIN = timedelta(minutes=30)
_FINAL = (403, 404, 410, 422)


@dataclass(frozen=True)
class Written:
    composition: Composition
    contents: dict[str, str]
    replaced: bool
    """Whether GitHub had another text before."""


async def publish(runtime: Runtime, key: str) -> datetime | None:
    if notices.is_notice(key):
        return await notices.publish(runtime, key)
    await refresh(runtime, key)
    post = await runtime.db.read(posts.get, key)
    return runtime.now() + _LOOK_AGAIN if post and post.reason == READING else None


async def retract(runtime: Runtime, key: str) -> None:
    if not (target := await _settled(runtime, key, urgent=True)):
        return
    client = runtime.client(target.estate.id, urgent=True)
    await withdraw_replies(runtime, client, target)
    if await is_leaking(runtime, target):
        await (withdraw_post(runtime, client, target) if notices.is_notice(key) else refresh(runtime, key, urgent=True))


async def refresh(runtime: Runtime, key: str, *, urgent: bool = False, afresh: bool = False) -> Written | None:
    """With `afresh`, a model writes anew and edits by hand are overwritten. The row's reason says what stopped it."""
    target = await _settled(runtime, key, urgent=urgent)
    if not target or target.post.state == "gone":
        return None
    client, leaking = runtime.client(target.estate.id, urgent=urgent), await is_leaking(runtime, target)
    try:
        return await _write(runtime, client, target, leaking, afresh)
    except Gone:
        await runtime.db.write(posts.mark_gone, key)
    except Obstacle as obstacle:
        if leaking:
            await withdraw_post(runtime, client, target)
        await runtime.db.write(_record_obstacle, target, obstacle, runtime.now())
    return None


async def _settled(runtime: Runtime, key: str, *, urgent: bool) -> Target | None:
    target = await runtime.db.read(locate, key)
    if target and target.post.is_in_doubt and target.place and target.post.medium:
        client = runtime.client(target.estate.id, urgent=urgent)
        await Delivery(runtime, client, target.post, target.place, target.post.medium).settle_doubt()
        return await runtime.db.read(locate, key)
    return target


async def _write(runtime: Runtime, client: Client, target: Target, leaking: bool, afresh: bool) -> Written | None:
    post, composition = target.post, await compose(runtime, target)
    _require_whole(composition, partial=leaking or afresh)
    delivery, written = Delivery(runtime, client, post, *target.writable_place()), None
    try:
        if leaking or afresh or composition.fingerprint != post.fingerprint:
            written = await _deliver(delivery, composition, leaking, afresh)
        elif post.reason not in (None, EDITED):
            await runtime.db.write(posts.change, post.key, reason=None)
    except NoSuchCategory as error:
        raise _no_category(composition, delivery, error.existing) from None
    except Refused as error:
        if error.status not in _FINAL:
            raise
        raise Obstacle(f"GitHub refused the post: {code(str(error))}") from None
    if not post.finished:
        await finish(runtime, client, post.key)
    return written


def _require_whole(composition: Composition, *, partial: bool) -> None:
    """A roll-up that is `partial` says what it lacks."""
    target, material = composition.target, composition.material
    if composition.is_waiting and (target.repo or not partial):
        raise Obstacle(READING)
    if target.post.node_id and not partial and any(repo.id in target.post.sources for repo in material.paused):
        raise Obstacle("Updates are paused until a repository's `digest.yml` is fixed.")
    if composition.digest.is_quiet and not target.post.node_id:
        raise Obstacle(QUIET)


async def _deliver(delivery: Delivery, composition: Composition, leaking: bool, afresh: bool) -> Written | None:
    runtime, post, sources = delivery.runtime, delivery.post, composition.material.sources
    await clear(runtime, delivery.client, composition.target.audience, sources.values())
    await _confirm_login(delivery, composition)
    thread = post.thread or await delivery.adopt()
    current = thread and await (await delivery.board()).fetch(thread)
    if current and not (markers.is_untouched(current.body) or leaking or afresh):
        kept = {} if post.thread else {"sources": sorted(sources)}
        await runtime.db.write(posts.change, post.key, fingerprint=composition.fingerprint, reason=EDITED, **kept)
        return None
    text = composition.plain
    # Taking private work out cannot wait for a model.
    if not leaking and (writer := model_writer(runtime, post.installation_id, sources.values())):
        digest, style = composition.digest, composition.style
        narrative = await writer.write(digest, style, guidance=composition.guidance, fresh=afresh)
        text = await asyncio.to_thread(composition.text, narrative)
        await clear(runtime, delivery.client, composition.target.audience, sources.values())
        if thread and current and current != await (await delivery.board()).fetch(thread):
            raise Outdated
    replaced = bool(current and await delivery.rewrite(current, composition.title, text, sources))
    if not current:
        await delivery.create(composition.title, text, sources, composition.material.config.category)
        _log.info("posted %s", post.key)
    written = Written(composition, composition.contents() | {"": markers.checksum(text)}, replaced)
    await runtime.db.write(_record_written, composition, written.contents, runtime.now())
    return written


async def _confirm_login(delivery: Delivery, composition: Composition) -> None:
    if not (person := composition.subject.person):
        return
    account = await current_account(delivery.client, person.key)
    if not account:
        raise Obstacle("This contributor's account no longer exists.")
    if account.login != person.login:
        await delivery.runtime.db.write(people.save, delivery.post.installation_id, [account])
        raise Outdated


def _no_category(composition: Composition, delivery: Delivery, existing: list[str]) -> Obstacle:
    return Obstacle(
        f"{code(delivery.place.name)} has no discussion category {code(composition.material.config.category)}, so "
        f"digests cannot be posted there. Create it, or set `category` in `digest.yml` to one that exists: "
        f"{', '.join(map(code, existing)) or 'there are none'}.",
        needs_fixing=True,
    )


def _record_written(connection: Connection, composition: Composition, contents: dict[str, str], now: datetime) -> None:
    post = composition.target.post
    posts.change(
        connection,
        post.key,
        reason=None,
        fingerprint=composition.fingerprint,
        sources=sorted(composition.material.sources),
        contents=contents,
    )
    if not post.node_id and not post.is_draft:
        notices.set_posting(connection, composition.target, None, now)


def _record_obstacle(connection: Connection, target: Target, obstacle: Obstacle, now: datetime) -> None:
    post, reason = posts.get(connection, target.post.key), str(obstacle)
    if not post or post.state == "gone":
        return
    state = "posted" if post.node_id else "due" if reason == READING else "skipped"
    if (state, reason) != (post.state, post.reason):
        _log.info("not writing %s: %s", post.key, reason)
        posts.change(connection, post.key, state=state, reason=reason)
    if obstacle.needs_fixing and not post.node_id:
        notices.set_posting(connection, target, reason, now)

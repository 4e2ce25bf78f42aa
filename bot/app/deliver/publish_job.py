"""The jobs that bring a post in line with the record, or take out what its readers may no longer see.

People's edits win, and a new post closes the one before.
"""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import get_args

from sqlalchemy import Connection

from bot import metrics
from bot.app.deliver import notices
from bot.app.deliver.forgotten_posts import recall_choices
from bot.app.deliver.post_once import FINAL_REFUSALS, AfterBody, RemotePost, is_edited, noting_if_gone
from bot.app.deliver.withdrawal import LOOK_AGAIN, is_leaking, leaking_replies, withdraw_post, withdraw_replies
from bot.app.digests.edit_job import ask_editor, write_anew
from bot.app.digests.post import DRAFT_PREFIX, Composition, compose
from bot.app.due_messages import follow_post
from bot.app.outdated_posts import replan
from bot.app.runtime import Outdated, Runtime, Session
from bot.app.sync.read_repository import prepare
from bot.app.sync.record_changes import Recorder
from bot.app.target import Obstacle, Target, clear, explain, locate, no_category, no_such_range
from bot.channels import markers
from bot.channels.boards import Board, Gone, NoSuchCategory, continuations
from bot.domain.change import Person
from bot.domain.github_records import Thread
from bot.domain.period import Recurring, TagRange
from bot.errors import InputError
from bot.github.accounts import current_account
from bot.github.errors import Refused, Unavailable
from bot.render.markdown_escaping import code
from bot.store import jobs, people, posts, repositories
from bot.store.rows import DigestId, Post, Waiting

_log = logging.getLogger(__name__)
_DRAFT_BANNER = re.compile(r"^\*\*This (?:is a draft|draft has been).*", re.MULTILINE)


@dataclass(frozen=True)
class Written:
    composition: Composition
    replaced: bool
    """Whether GitHub had another text before."""


async def publish(runtime: Runtime, key: str) -> datetime | None:
    if not notices.is_notice(key):
        await refresh(runtime, key)
    elif again_at := await notices.publish(runtime, key):
        return again_at
    post = await runtime.db.read(posts.get, key)
    is_waiting = post and post.reason in get_args(Waiting)
    return runtime.now() + LOOK_AGAIN if is_waiting else _next_look(post, runtime.now())


def _next_look(post: Post | None, now: datetime) -> datetime | None:
    """None unless the post is missing. The pauses double."""
    return now + max(now - post.missing_since, timedelta(minutes=1)) if post and post.missing_since else None


async def retract(runtime: Runtime, key: str) -> datetime | None:
    runtime = replace(runtime, urgent=True)
    if not (target := await _settled(runtime, key)):
        return None
    leaking = await runtime.db.read(is_leaking, target)
    replies = await runtime.db.read(leaking_replies, target)
    if not leaking and not replies:
        return None
    if target.is_frozen:
        _log.error("%s: %s", target.post.url, explain("frozen"))
        return runtime.now() + LOOK_AGAIN
    session = runtime.session(target.installed.id, urgent=True)
    async with noting_if_gone(runtime, key):
        if leaking and notices.is_notice(key):
            await withdraw_post(session, target)
        elif leaking:
            await refresh(session, key)
        await withdraw_replies(session, target, replies)
    return _next_look(await runtime.db.read(posts.get, key), runtime.now())


async def refresh(runtime: Runtime, key: str, *, afresh: bool = False, after_body: AfterBody = None) -> Written | None:
    """With `afresh`, a model writes anew and edits by hand are overwritten. The row's reason says what stopped it."""
    target = await _settled(runtime, key)
    if not target or target.post.state == "gone":
        return None
    session = runtime.session(target.installed.id, urgent=runtime.urgent)
    leaking = await runtime.db.read(is_leaking, target)
    async with noting_if_gone(runtime, key):
        try:
            return await _write(session, target, leaking, afresh, after_body)
        except Obstacle as obstacle:
            if is_stuck := leaking and target.is_frozen:
                await runtime.db.write(jobs.enqueue, "retract", [key], target.installed.id, runtime.now())
            elif leaking:
                await withdraw_post(session, target)
            cause = Obstacle("frozen") if is_stuck else obstacle
            await runtime.db.write(_record_obstacle, target, cause, runtime.now())
    return None


async def _settled(runtime: Runtime, key: str) -> Target | None:
    target = await runtime.db.read(locate, key)
    if target and target.post.is_in_doubt and target.place and target.post.medium:
        session = runtime.session(target.installed.id, urgent=runtime.urgent)
        await RemotePost(session, target.post, target.place, target.post.medium).settle_doubt()
        return await runtime.db.read(locate, key)
    return target


def _record_obstacle(connection: Connection, target: Target, obstacle: Obstacle, now: datetime) -> None:
    post = posts.get(connection, target.post.key)
    # After a transfer, the key may be the new owner's by now.
    if not post or post.state == "gone" or post.installation_id != target.installed.id:
        return
    if obstacle.reason == "not_installed" and not post.place_id:
        # On PostgreSQL, a plan may add a row just after its repository was transferred. The new owner needs the key.
        posts.remove(connection, post.key)
        if transferred := repositories.get(connection, post.repository_id or 0):
            replan(connection, transferred.installation_id, now)
        return
    state = "posted" if post.node_id else "due" if obstacle.reason in get_args(Waiting) else "skipped"
    if post.missing_since:
        posts.change(connection, post.key, missing_since=None)  # it is not looked for while it cannot be written
    if (state, obstacle.reason, obstacle.detail) != (post.state, post.reason, post.detail):
        _log.info("not writing %s: %s", post.key, obstacle)
        posts.change(connection, post.key, state=state, reason=obstacle.reason, detail=obstacle.detail)
        if post.state == "skipped":
            notices.reconsider(connection, target, now)
    if obstacle.reason == "unpostable" and not post.node_id:
        notices.set_posting(connection, target, str(obstacle), now)


async def _write(session: Session, target: Target, leaking: bool, afresh: bool, after: AfterBody) -> Written | None:
    """Raises Obstacle and Gone."""
    post = target.post
    if isinstance(period := target.id.period, TagRange):
        await _read_tag_range(session, target, period)
    await recall_choices(session, target)
    if afresh:
        await session.db.write(write_anew, session.settings, target.id, target.installed.id)
    composition = await compose(session, target, leaking=leaking, afresh=afresh)
    awaited, size = composition.awaited, composition.changes
    tags: list[markers.Tag] = [] if composition.hides_changes else ["whole"]
    if awaited and not session.is_app:  # the next run with a token knows only what the post says
        tags.append("interim")
    remote = RemotePost(session, post, *target.writable_place(), tags, after)
    if awaited and not (post.node_id or post.attempts or awaited.failure):
        await session.db.write(ask_editor, target, awaited, size, session.now())
        raise Obstacle("editing")
    written = None
    try:
        if leaking or afresh or post.missing_since or composition.fingerprint != post.fingerprint:
            written = await _deliver(remote, target, composition, overwrite=leaking or afresh)
        elif post.reason not in (None, "edited"):
            await session.db.write(posts.change, post.key, reason=None, detail=None)
    except NoSuchCategory as error:
        raise Obstacle("unpostable", no_category(remote.place, target.config().category, error.existing)) from None
    except Refused as error:
        if error.status not in FINAL_REFUSALS:
            raise
        raise Obstacle("refused", f"GitHub refused the post: {code(str(error))}.") from None
    if awaited and (written or post.reason != "edited"):
        await session.db.write(ask_editor, target, awaited, size, session.now())
    if not post.finished:
        await _finish(session, post.key)
    return written


async def _read_tag_range(session: Session, target: Target, period: TagRange) -> None:
    target.config()
    if not (target.repo and target.repo.read_since):
        raise Obstacle("reading")
    try:
        await prepare(await Recorder.begin(session, target.repo), period)
    except InputError as error:
        raise no_such_range(error) from None


async def _deliver(remote: RemotePost, target: Target, text: Composition, *, overwrite: bool) -> Written | None:
    session, post = remote.session, remote.post
    await clear(session, target.audience, text.sources.values())
    if text.person:
        await _confirm_login(session, text.person)
    thread = post.thread or await remote.adopt()
    current = thread and await remote.fetch(thread)
    shown, replaced = set(text.sources), False
    if not current:
        as_written = text.title, [remote.marked(text.pages[0], shown), *text.pages[1:]], shown
        title, (body, *comments), shown = await _edited_draft(remote, target, text) or as_written
        await remote.go_on(await remote.create(title, body, shown, target.config().category), comments)
        _log.info("posted %s", post.key)
    elif overwrite or not is_edited(current, text.before, text.title):
        replaced = await remote.rewrite(current, text.title, text.pages, shown, overwrite=overwrite)
    else:
        # An edited draft was published, and the run stopped before its comments were copied.
        if post.attempts and not post.fingerprint and (draft := await _edited_draft(remote, target, text)):
            await remote.go_on(current, draft[1][1:])
        edited = {"reason": "edited", "detail": None, "fingerprint": text.fingerprint}
        await session.db.write(posts.change, post.key, **edited, **({} if post.thread else {"sources": sorted(shown)}))
        return None
    await session.db.write(_record, target, text, shown, session.now())
    return Written(text, replaced)


async def _confirm_login(session: Session, person: Person) -> None:
    if not (account := await current_account(session.client, person.key)):
        raise Obstacle("no_account")
    if account.login != person.login:
        await session.db.write(people.save, session.installation, [account])
        raise Outdated


def _record(connection: Connection, target: Target, text: Composition, sources: set[int], now: datetime) -> None:
    post = target.post
    written = {"fingerprint": text.fingerprint, "sources": sorted(sources), "contents": text.contents}
    posts.change(connection, post.key, reason=None, detail=None, **written)
    if not post.node_id and not post.is_draft:
        notices.set_posting(connection, target, None, now)
    # Whoever recorded a change of visibility or an erasure just now could not know what this post holds.
    if (latest := locate(connection, post.key)) and is_leaking(connection, latest):
        jobs.enqueue(connection, "retract", [post.key], post.installation_id, now)


async def _edited_draft(remote: RemotePost, final: Target, text: Composition) -> tuple[str, list[str], set[int]] | None:
    """Its title, pages and sources, as its destination is to have them."""
    session = remote.session
    draft = None if final.post.is_draft else await session.db.read(locate, final.id.key(draft=True))
    if not (draft and draft.post.state == "posted" and draft.post.thread) or await session.db.read(is_leaking, draft):
        return None
    own = await session.db.read(repositories.of_installation, draft.installed.id, draft.post.sources)
    await clear(session, draft.audience, own.values())
    try:
        current = await draft.fetch(session)
    except Gone as gone:
        if gone.is_certain:
            return None
        raise Unavailable("GitHub does not find the draft, whose edits would be lost") from gone
    if not is_edited(current, await session.db.read(posts.contents, draft.post.key), DRAFT_PREFIX + text.title):
        return None
    sources = {*text.sources, *draft.post.sources}
    body = _DRAFT_BANNER.sub("", current.body, count=1).strip()
    body += f"\n\nFor @{text.mention}, who subscribed." if text.mention else ""
    # The marker of the text that we would have written, so that the post counts as edited too.
    body += remote.marked(text.pages[0], sources).removeprefix(text.pages[0].strip())
    comments = await continuations(draft.board(session), current, draft.post.key)
    return current.title.removeprefix(DRAFT_PREFIX), [body, *(markers.unmarked(each) for *_, each in comments)], sources


async def _finish(session: Session, key: str) -> None:
    target = await session.db.read(locate, key)
    if not (target and target.place and target.post.medium and (thread := target.post.thread)):
        return
    post = target.post
    remote = RemotePost(session, post, target.place, target.post.medium)
    if not post.is_draft:
        await _close_post(session, await session.db.read(posts.get, target.id.key(draft=True)))
        await _close_earlier(remote, target.id)
    await session.db.write(follow_post, target.installed, target.repo, key, session.now())
    await remote.label(thread)  # last, so that trying again for it holds nothing back
    await session.db.write(posts.change, key, finished=True)


async def _close_earlier(remote: RemotePost, id_: DigestId) -> None:
    """Of each schedule, only the newest post stays open."""
    if not isinstance(id_.period, Recurring):
        return
    session, post = remote.session, remote.post
    series = await session.db.read(posts.posted_in_series, post)
    if series[-1].key != post.key:
        await _close_post(session, None if post.asked_for else post)
    elif len(series) > 1:
        await _close_post(session, series[-2])
    elif unrecorded := (await remote.listing()).get(str(id_.of_period(id_.period.previous))):
        await _close(remote.board, unrecorded)


async def _close_post(session: Session, post: Post | None) -> None:
    if post and post.state == "posted" and post.thread and post.place_id and post.medium:
        place = await session.db.read(repositories.require, post.place_id)
        await _close(session.board(place, post.medium), post.thread)


async def _close(board: Board, thread: Thread) -> None:
    with suppress(Gone, Refused):
        if not (await board.fetch(thread)).closed:
            await board.set_closed(thread, True)
            metrics.POSTS.labels("closed").inc()

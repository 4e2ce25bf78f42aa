"""Writing one digest's post if its text has changed. People's edits win, and a new post closes the one before."""

import logging
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from bot import metrics
from bot.app.deliver import notices, post_once
from bot.app.deliver.forgotten_posts import recall_choices
from bot.app.deliver.post_once import FINAL_REFUSALS, AfterBody, Delivery
from bot.app.deliver.withdrawal import board_of, is_leaking
from bot.app.digests.edit_job import ask_editor, write_anew
from bot.app.digests.post import DRAFT_PREFIX, Composition, compose
from bot.app.due_messages import follow_post
from bot.app.runtime import Deployment, Outdated, Runtime, Session
from bot.app.sync.read_repository import prepare
from bot.app.sync.recording import Recording
from bot.app.target import Obstacle, Target, clear, locate, no_category
from bot.channels import markers
from bot.channels.boards import Board, Gone, NoSuchCategory
from bot.domain.github_records import Thread
from bot.domain.period import Recurring
from bot.domain.tag_range import TagRange
from bot.errors import InputError
from bot.github.accounts import current_account
from bot.github.auth import App
from bot.github.errors import Refused, Unavailable
from bot.render.markdown_escaping import code, escape
from bot.store import changes, jobs, people, posts, repositories
from bot.store.rows import Contents, DigestId, Post

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Written:
    composition: Composition
    replaced: bool
    """Whether GitHub had another text before."""


async def write(
    runtime: Runtime, session: Session, target: Target, *, leaking: bool, afresh: bool, after_body: AfterBody
) -> Written | None:
    """Raises Obstacle and Gone."""
    post = target.post
    await _read_tag_range(runtime, session, target)
    await recall_choices(runtime, session, target)
    if afresh:
        await runtime.db.write(write_anew, runtime.settings, target.id, target.installed.id)
    composition = await compose(runtime, target, urgent=session.urgent, with_links=afresh)
    require_whole(composition, leaking=leaking, afresh=afresh)
    awaited, size = composition.awaited, composition.coverage.changes
    tags: list[markers.Tag] = [] if composition.coverage.hides_changes else ["whole"]
    if awaited and not isinstance(runtime.identity, App):  # the next run with a token knows only what the post says
        tags.append("interim")
    delivery = Delivery(runtime, session, post, *target.writable_place(), tags, after_body)
    if awaited and not (post.node_id or post.attempts or awaited.failure):
        await runtime.db.write(ask_editor, target, awaited, size, runtime.now())
        raise Obstacle("editing")
    written = None
    try:
        if leaking or afresh or post.missing_since or composition.text.fingerprint != post.fingerprint:
            written = await _deliver(delivery, composition, leaking, afresh)
        elif post.reason not in (None, "edited"):
            await runtime.db.write(posts.set_reason, post.key, None)
    except NoSuchCategory as error:
        reason = no_category(delivery.place, composition.config.category, error.existing)
        raise Obstacle("unpostable", reason) from None
    except Refused as error:
        if error.status not in FINAL_REFUSALS:
            raise
        raise Obstacle("refused", f"GitHub refused the post: {code(str(error))}.") from None
    if awaited and (written or post.reason != "edited"):
        await runtime.db.write(ask_editor, target, awaited, size, runtime.now())
    if not post.finished:
        await finish(runtime, session, post.key)
    return written


async def _read_tag_range(deployment: Deployment, session: Session, target: Target) -> None:
    period = target.id.period
    if not isinstance(period, TagRange):
        return
    target.config()
    assert target.repo
    if not target.repo.read_since:
        raise Obstacle("reading")
    try:
        await prepare(await Recording.begin(deployment, session.client, target.repo), period)
    except InputError as error:
        raise Obstacle("no_such_range", f"Its tags cannot be compared: {escape(str(error))}.") from None


def require_whole(composition: Composition, *, leaking: bool, afresh: bool) -> None:
    """A roll-up that cannot wait says what it lacks."""
    target, coverage = composition.target, composition.coverage
    can_wait = not (leaking or afresh)
    if coverage.is_waiting and (target.repo or can_wait):
        raise Obstacle("reading")
    if can_wait and any(composition.before.of_repository(repo.id) for repo in coverage.paused):
        raise Obstacle("invalid_member_config")
    # With all its work taken out, a post would still name its subject.
    if coverage.is_quiet and (leaking or not composition.before.text):
        raise Obstacle("quiet")
    # A digest of reviews alone counts no change of its own.
    is_small = max(coverage.changes, 1) < composition.config.min_changes
    if is_small and not (target.post.node_id or target.post.asked_for):
        raise Obstacle("too_few")


async def _deliver(delivery: Delivery, composition: Composition, leaking: bool, afresh: bool) -> Written | None:
    runtime = delivery.runtime
    post = delivery.post
    sources, text = composition.coverage.sources, composition.text
    await clear(delivery.session, composition.target.audience, sources.values())
    await _confirm_login(delivery, composition)
    thread = post.thread or await delivery.adopt()
    current = thread and await delivery.fetch(thread)
    if current and is_edited(current, composition.before, text.title) and not (leaking or afresh):
        # An edited draft was published, and the run stopped before its comments were copied.
        if post.attempts and not post.fingerprint and (draft := await edited_draft(delivery, composition)):
            await delivery.go_on(current, draft.comments)
        kept = {} if post.thread else {"sources": sorted(sources)}
        await runtime.db.write(
            posts.change, post.key, fingerprint=composition.text.fingerprint, reason="edited", detail=None, **kept
        )
        return None
    draft = None if current else await edited_draft(delivery, composition)
    pages = text.pages
    shown = {*sources, *(draft.sources if draft else ())}
    replaced = bool(current and await delivery.rewrite(current, text.title, pages, shown, overwrite=leaking or afresh))
    if not current:
        title, body = (draft.title, draft.body) if draft else (text.title, delivery.marked(pages[0], shown))
        created = await delivery.create(title, body, shown, composition.config.category)
        await delivery.go_on(created, draft.comments if draft else pages[1:])
        _log.info("posted %s", post.key)
    written = Written(composition, replaced)
    await runtime.db.write(_record, written, shown, runtime.now())
    return written


async def _confirm_login(delivery: Delivery, composition: Composition) -> None:
    if not (person := composition.scope.person):
        return
    account = await current_account(delivery.session.client, person.key)
    if not account:
        raise Obstacle("no_account")
    if account.login != person.login:
        await delivery.runtime.db.write(people.save, delivery.post.installation_id, [account])
        raise Outdated


def _record(connection: Connection, written: Written, sources: Collection[int], now: datetime) -> None:
    target = written.composition.target
    post = target.post
    text = written.composition.text
    posts.set_written(connection, post.key, text.fingerprint, sources, text.contents)
    for repo_id, by_key in written.composition.coverage.problems.items():
        changes.set_problems(connection, repo_id, by_key)
    if not post.node_id and not post.is_draft:
        notices.set_posting(connection, target, None, now)
    # Whoever recorded a change of visibility or an erasure just now could not know what this post holds.
    if (latest := locate(connection, post.key)) and is_leaking(connection, latest):
        jobs.enqueue(connection, "retract", [post.key], post.installation_id, now)


_DRAFT_BANNER = re.compile(r"^\*\*This (?:is a draft|draft has been).*", re.MULTILINE)


@dataclass(frozen=True)
class EditedDraft:
    """As its destination is to have it."""

    title: str
    body: str
    comments: list[str]
    sources: list[int]


def is_edited(current: Thread, written: Contents, next_title: str) -> bool:
    """The next title may be there already, if the answer to an update was lost."""
    retitled = current.title != next_title and written.title not in (None, markers.checksum(current.title))
    return retitled or not markers.is_untouched(current.body)


async def edited_draft(delivery: Delivery, composition: Composition) -> EditedDraft | None:
    session = delivery.session
    final = composition.target
    draft = None if final.post.is_draft else await session.db.read(locate, final.id.key(draft=True))
    if not (draft and draft.post.state == "posted" and draft.post.thread):
        return None
    if await session.db.read(is_leaking, draft):
        return None
    sources = await session.db.read(repositories.of_installation, draft.installed.id, draft.post.sources)
    await clear(session, draft.audience, sources.values())
    board = await board_of(session, draft)
    try:
        current = await board.fetch(draft.post.thread)
    except Gone as gone:
        if gone.is_certain:
            return None
        raise Unavailable("GitHub does not find the draft, whose edits would be lost") from gone
    if not is_edited(
        current, await session.db.read(posts.contents, draft.post.key), DRAFT_PREFIX + composition.text.title
    ):
        return None
    text = _DRAFT_BANNER.sub("", current.body, count=1).strip()
    mention = f"\n\nFor @{composition.text.mention}, who subscribed." if composition.text.mention else ""
    # The marker of the text that we would have written, so that the post counts as edited too.
    plain = composition.text.pages[0]
    marker = delivery.marked(plain, {*composition.coverage.sources, *draft.post.sources}).removeprefix(plain.strip())
    comments = await post_once.read_continuations(board, current, draft.post.key)
    return EditedDraft(current.title.removeprefix(DRAFT_PREFIX), text + mention + marker, comments, draft.post.sources)


async def finish(runtime: Runtime, session: Session, key: str) -> None:
    target = await runtime.db.read(locate, key)
    if not (target and target.place and target.post.medium and (thread := target.post.thread)):
        return
    post = target.post
    delivery = Delivery(runtime, session, post, target.place, target.post.medium)
    await delivery.label(thread)
    if not post.is_draft:
        await _close_post(session, await runtime.db.read(posts.get, target.id.key(draft=True)))
        await _close_earlier(delivery, target.id)
    await runtime.db.write(_record_finished, target, runtime.now())


def _record_finished(connection: Connection, target: Target, now: datetime) -> None:
    posts.change(connection, target.post.key, finished=True)
    follow_post(connection, target.installed, target.repo, target.post.key, now)


async def _close_earlier(delivery: Delivery, id_: DigestId) -> None:
    """Of each schedule, only the newest post stays open."""
    if not isinstance(id_.period, Recurring):
        return
    session = delivery.session
    post = delivery.post
    series = await session.db.read(posts.posted_in_series, post)
    if series[-1].key != post.key:
        await _close_post(session, None if post.asked_for else post)
    elif len(series) > 1:
        await _close_post(session, series[-2])
    elif unrecorded := (await delivery.listing()).get(str(id_.of_period(id_.period.previous))):
        await _close(await delivery.board(), unrecorded)


async def _close_post(session: Session, post: Post | None) -> None:
    if post and post.state == "posted" and post.thread and post.place_id and post.medium:
        place = await session.db.read(repositories.require, post.place_id)
        await _close(await session.board(place, post.medium), post.thread)


async def _close(board: Board, thread: Thread) -> None:
    with suppress(Gone, Refused):
        if not (await board.fetch(thread)).closed:
            await board.set_closed(thread, True)
            metrics.POSTS.labels("closed").inc()

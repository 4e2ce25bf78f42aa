"""Telling people of a problem that only they can fix: one post for each, closed when it is solved."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.deliver.post_once import RemotePost, noting_if_gone
from bot.app.installation_config import holds_defaults
from bot.app.privacy import Audience
from bot.app.problems import Problem
from bot.app.runtime import Outdated, Runtime, Session
from bot.app.target import Target, can_hold_posts, clear, locate
from bot.channels import markers
from bot.channels.boards import NoSuchCategory
from bot.config.digest_yml import Medium
from bot.github.errors import Refused
from bot.store import jobs, posts, repositories
from bot.store.rows import Contents, Reason, Repo

_PREFIX = "notice:"
_POSTING = ("own-posts", "roll-ups")
_TRY_AGAIN = timedelta(hours=1)
_ON_BEHALF = 3
"""How many open notices a repository holds for others that cannot hold their own."""


def is_notice(key: str) -> bool:
    return key.startswith(_PREFIX)


def set_configuration(connection: Connection, installation: int, problems: Iterable[Problem], now: datetime) -> None:
    """These are all the problems with digest.yml files, so any other is solved."""
    current = set()
    for problem in problems:
        if place := problem.notice_in:
            current.add(key := _key(place, problem.topic))
            _set(connection, place, key, problem.text, now)
    for notice in posts.notices(connection, installation):
        if notice.reason and notice.key not in current and not notice.key.endswith(_POSTING):
            posts.change(connection, notice.key, reason=None, detail=None)
            jobs.enqueue(connection, "publish", [notice.key], installation, now)


def set_posting(connection: Connection, target: Target, text: str | None, now: datetime) -> None:
    """Say why digests cannot be posted in the target's place, or with None, that they can."""
    assert target.place
    if _set(connection, target.place, _posting_key(target, target.place), text, now) and not text:
        outdated_posts.retry_skipped(connection, target.installed.id, now)


def reconsider(connection: Connection, target: Target, now: datetime) -> None:
    """The target is now skipped for another reason, so the problem that held it up may no longer matter."""
    notice = target.place and posts.get(connection, _posting_key(target, target.place))
    if notice and notice.reason:
        jobs.enqueue(connection, "publish", [notice.key], target.installed.id, now)


async def publish(runtime: Runtime, key: str) -> datetime | None:
    target = await runtime.db.read(locate, key)
    if not (target and target.most_texts(Contents())):
        return None
    if target.repo and target.post.state != "gone" and (place := await runtime.db.read(_place, target, target.repo)):
        try:
            async with noting_if_gone(runtime, key):
                await _deliver(runtime.session(target.installed.id), target, target.repo, place)
        except (NoSuchCategory, Refused):
            await runtime.db.write(posts.change, key, state="posted" if target.post.node_id else "skipped")
    # No webhook announces a new discussion category.
    if target.post.reason and key.endswith(_POSTING) and await runtime.db.write(_try_again, target, runtime.now()):
        return runtime.now() + _TRY_AGAIN
    return None


async def _deliver(session: Session, target: Target, about: Repo, place: Repo) -> None:
    post = target.post
    medium: Medium = post.medium or ("issue" if place.has_issues else "discussion")
    remote = RemotePost(session, post, place, medium)
    if post.is_in_doubt:
        await remote.settle_doubt()
        raise Outdated
    fingerprint = post.detail and markers.checksum(post.detail)
    if fingerprint == post.fingerprint and not post.missing_since:
        return
    title = f"Digests need attention: {about.name}"
    text = f"{post.detail}\n\n<sub>This closes by itself once the problem is solved.</sub>"
    await clear(session, Audience(target.installed, (place,)), [about])
    if thread := post.thread or await remote.adopt():
        current = await remote.fetch(thread)
        if post.reason:
            await remote.rewrite(current, title, [text], [about.id])
        if current.closed == bool(post.reason):
            await remote.board.set_closed(thread, not post.reason)
    elif post.reason:
        await remote.create(title, markers.mark(text, post.key), [about.id], None)
    await session.db.write(posts.change, post.key, fingerprint=fingerprint)


def _place(connection: Connection, target: Target, about: Repo) -> Repo | None:
    """The repository itself, or else where the organisation's admins look, if they may see it there."""
    if target.post.place_id:
        places = [target.place]
    elif can_hold_posts(about):
        places = [about]
    else:
        everything = repositories.of_installation(connection, target.installed.id).values()
        still_open = [each for each in posts.notices(connection, target.installed.id) if each.node_id and each.reason]
        is_full = sum(each.repository_id != each.place_id for each in still_open) >= _ON_BEHALF
        places = [] if is_full else [target.installed.hub, *filter(holds_defaults, everything)]
    fit = (place for place in places if place and can_hold_posts(place))
    return next((place for place in fit if Audience(target.installed, (place,)).may_see(about)), None)


def _try_again(connection: Connection, target: Target, now: datetime) -> bool:
    """Retry one digest that the problem holds up. If it no longer holds any up, it is solved."""
    skipped = posts.held_up(connection, target.installed.id, "skipped")
    located = filter(None, (locate(connection, each.key) for each in skipped if each.reason == "unpostable"))
    held = [each.post.key for each in located if each.place and _posting_key(each, each.place) == target.post.key]
    if not held:
        posts.change(connection, target.post.key, reason=None, detail=None)
    jobs.enqueue(connection, "publish", held[-1:] or [target.post.key], target.installed.id, now)
    return bool(held)


def _set(connection: Connection, repo: Repo, key: str, text: str | None, now: datetime) -> bool:
    before = posts.get(connection, key)
    if text == (before.detail if before else None):
        return False
    posts.add_notice(connection, repo.installation_id, key, repo.id, now)
    if text and before and before.state == "gone":
        posts.start_over(connection, key)
    reason: Reason = "unpostable" if key.endswith(_POSTING) else "misconfigured"
    posts.change(connection, key, reason=reason if text else None, detail=text)
    jobs.enqueue(connection, "publish", [key], repo.installation_id, now)
    return True


def _posting_key(target: Target, place: Repo) -> str:
    return _key(place, _POSTING[target.repo is None])


def _key(repo: Repo, topic: str) -> str:
    return f"{_PREFIX}r{repo.id}:{topic}"

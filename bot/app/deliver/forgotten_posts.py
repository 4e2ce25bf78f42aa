"""Finding the posts and replies that the database has forgotten, to obey the commands under them
again, and so that they too can be withdrawn.

That happens after a restore, a lost database or a reinstall, and when a repository is removed and added again."""

import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from bot.app.commands.replay import replay, replay_waiting, requests_among
from bot.app.deliver.post_once import RemotePost
from bot.app.deliver.withdrawal import LOOK_AGAIN, WITHDRAWN, withdraw_reply, withdraw_thread
from bot.app.installation_config import InstallationConfig, load_installation_config
from bot.app.outdated_posts import search_anew
from bot.app.privacy import UNSHOWABLE, Audience
from bot.app.runtime import Runtime, Session
from bot.app.target import Obstacle, Target, clear, explain, found_target, is_on
from bot.channels import markers
from bot.channels.boards import Board, Gone
from bot.config.digest_yml import Medium
from bot.domain.github_records import Comment, Thread
from bot.github.accounts import account_key
from bot.github.errors import Refused
from bot.github.repository_facts import id_of_repository, moment
from bot.store import comment_requests, found_texts, jobs, people, posts, preferences, repositories
from bot.store.found_texts import Listed, Replay
from bot.store.rows import DigestId, FoundText, Post, Repo, Request, repository_in

_log = logging.getLogger(__name__)
_MEDIA: tuple[Medium, ...] = ("issue", "discussion")
_NOT_PERMITTED = (403, 410)
_CLOCK_SKEW = timedelta(minutes=10)
_LINKED = re.compile(r"\]\(https?://[^/\s]+/([\w.-]+/[\w.-]+)/(pull|commit|issues|discussions|releases)/(\w*)")
_QUOTED = re.compile(r"`([\w.-]+/[\w.-]+)[`#@]")


async def search(runtime: Runtime, target: str) -> None:
    """Looks at what has changed in one repository since the last search. A restore takes that time back too."""
    place = await runtime.db.read(repositories.get, int(target))
    if not place or not (installed := await runtime.db.read(load_installation_config, place.installation_id)):
        return
    finder = await runtime.db.read(_Finder, runtime.session(installed.id), installed, place)
    started = runtime.now()
    since = place.searched_at
    if not since and runtime.is_app:
        since = moment((await runtime.app.describe())["created_at"])
    try:
        for medium in (medium for medium in _MEDIA if is_on(place, medium)):
            async for thread in finder.session.board(place, medium).own_threads(since and since - _CLOCK_SKEW):
                await finder.examine(medium, thread)
    except Refused as error:
        if error.status not in _NOT_PERMITTED:
            raise
        # Every digest waits for this job. Each post there is still examined before it is written.
        _log.warning("cannot search %s for earlier posts: %s", place.name, error)
    else:
        await runtime.db.write(_finish_search, installed, place, finder.corrected, started)


async def recall_choices(session: Session, target: Target) -> None:
    """Before a post is written, obeys what the search has found. Raises Obstacle and Gone.

    A command or a retraction does not wait for the search, and then the post's own thread is examined here.
    """
    db, post = session.db, target.post
    place = None if target.is_frozen else target.place
    if place and (not place.searched_at or await db.read(jobs.get, "search", str(place.id)) is not None):
        finder = await db.read(_Finder, session, target.installed, place)
        medium = post.medium or target.writable_place()[1]
        remote = RemotePost(session, post, place, medium)
        with suppress(Refused):  # writing is then refused too, and says why
            if thread := post.thread or (await remote.listing()).get(post.key):
                await finder.examine(medium, await remote.fetch(thread))
    is_unasked = not (post.node_id or post.asked_for)
    if is_unasked and "withdrawn" in await db.read(preferences.chosen, target.installed.id, post.key):
        raise Obstacle("withdrawn")
    failing = await db.read(jobs.set_aside_targets, target.installed.id, "search") if post.person else ()
    if failing and not post.node_id:
        raise Obstacle("reading")  # their opt-out may stand where the search fails
    await replay_waiting(session, target)


async def retract_found(runtime: Runtime, target: str) -> datetime | None:
    """Withdraws each text that was found and that its readers may no longer see."""
    session = runtime.session(int(target), urgent=True)
    refusal = None
    for text, place, audience in await runtime.db.read(_leaking, int(target)):
        try:
            await _retract(session, text, place, audience)
        except Refused as error:
            refusal = error  # one text must not keep the others public
    if refusal:
        raise refusal
    return runtime.now() + LOOK_AGAIN if await runtime.db.read(_leaking, int(target)) else None


async def _retract(session: Session, text: FoundText, place: Repo, audience: Audience) -> None:
    if await session.db.write(_hand_to_its_post, text, session.now()):
        return
    if place.archived or not is_on(place, text.medium):
        _log.error("%s#%s: %s", place.name, text.number, explain("frozen"))
        return
    await clear(session, audience, [])
    board = session.board(place, text.medium)
    try:
        thread = await board.fetch(Thread(text.thread, text.number, ""))
        if text.reply_id:
            await withdraw_reply(board, thread, text.reply_id, text.key)
        else:
            await withdraw_thread(board, thread, text.key)
    except Gone as gone:
        # A mere "not found" counts only if the listing agrees.
        if gone.is_certain or text.thread not in [thread.node_id async for thread in board.own_threads(None)]:
            await session.db.write(found_texts.remove, text)
    else:
        await session.db.write(_after_withdrawal, audience.installed, text, session.now())


class _Finder:
    """Examines our threads in one repository."""

    def __init__(self, connection: Connection, session: Session, installed: InstallationConfig, place: Repo) -> None:
        self.session, self.installed, self.place = session, installed, place
        self.repos = repositories.of_installation(connection, installed.id)
        self.ids = {name: repo.id for repo in self.repos.values() for name in repo.former_names}
        self.ids |= {repo.name.lower(): repo.id for repo in self.repos.values()}
        self.erased_keys, self.erased_names = people.erased_keys(connection), people.erased_names(connection)
        self.corrected: set[str] = set()
        """The keys of the posts under which it found a choice."""

    async def examine(self, medium: Medium, thread: Thread) -> None:
        if not (key := markers.key_of(thread.body)):
            return
        db = self.session.db
        board = self.session.board(self.place, medium)
        ours = [each async for each in board.own_replies(thread)] if thread.has_comments else []
        comments = [each async for each in board.comments(thread)] if thread.has_comments else []
        continued = {id_: body for id_, body in ours if markers.continuation_number(body, key)}
        pages = [thread.body, *continued.values()]
        post, is_known, known_replies = await db.read(_what_is_known, key, thread, pages)
        target = await db.read(found_target, self.installed, self.place, key)
        is_withdrawn = thread.body.startswith(WITHDRAWN)
        sources: dict[str, tuple[str, set[int]]] = {}
        if not (is_known or is_withdrawn):
            sources[""] = key, await self._sources_of_post(key, pages, target, has_row=bool(post))
        for id_, body in ours:
            if (reply_key := markers.key_of(body)) and id_ not in continued and not body.startswith(WITHDRAWN):
                if self._names_erased(reply_key, body, comments):
                    sources[id_] = reply_key, {UNSHOWABLE}
                elif reply_key not in known_replies:
                    sources[id_] = reply_key, markers.sources_of(body) or await self._guess_for_reply(body)
        found = [
            FoundText(self.place.id, thread.node_id, id_, thread.number, medium, own_key, sorted(own))
            for id_, (own_key, own) in sources.items()
            if own
        ]
        if target:
            is_whole = markers.has_tag(thread.body, "whole")
            may_hide = markers.is_untouched(thread.body) and not (post or is_withdrawn or is_whole)
            # A run with a token never has a record. It goes by the comments alone, so that late work can join a post.
            listed = await self._listed(key, pages) if may_hide and self.session.is_app else None
            await self._replay(target, thread, comments, [body for _, body in ours], listed)
            if is_withdrawn and not post:
                await db.write(preferences.choose, self.installed.id, key, "withdrawn", True, self.session.now())
        # A post that is written from the record loses the name that way, and a withdrawal must not be written over.
        is_rewritten = is_known and post and not post.reason and all(map(markers.is_untouched, pages))
        if not (self.place.archived or is_rewritten) and sources.get("", (key, set()))[1] <= self._visible():
            await self._take_out_erased_names(board, thread, continued)
        if found:
            await db.write(_save, self.place, found, self.session.now())

    async def _replay(
        self, target: Target, thread: Thread, comments: Sequence[Comment], replies: Sequence[str], listed: Listed | None
    ) -> None:
        """Comments that were answered are carried out again only if their corrections may have been deleted since."""
        db = self.session.db
        stored = await db.read(comment_requests.on_thread, thread.node_id, "new", "consulting", "accepted", "answered")
        handled = {each.key for each in stored}
        unhandled = [each for each in comments if comment_requests.key_of(each) not in handled]
        if is_anew := not self.place.searched_at and self.session.is_app:
            unhandled = list(comments)
        known = [each for each in stored if each.role and is_anew]
        requests = await requests_among(self.session, target, unhandled, replies, known)
        correcting = [
            Request(each.key, replace(each.comment, body=self._unnamed_command(each.comment.body)), each.role)
            for each in await replay(self.session, target, requests, None)
        ]
        if requests:
            self.corrected.add(target.post.key)
        if correcting or listed:
            waiting = Replay(self.place.id, thread.node_id, target.post.key, correcting, listed)
            await db.write(found_texts.add_replay, self.installed.id, waiting)

    def _unnamed_command(self, text: str) -> str:
        return self.erased_names.named_in(text).unnamed_command(text)

    def _names_erased(self, key: str, body: str, comments: Sequence[Comment]) -> bool:
        """Whether a reply names an erased person, or answers a command by or about one."""
        return self.erased_names.named_in(body).unnamed_markdown(body) != body or any(
            account_key(each.user_id) in self.erased_keys or self._unnamed_command(each.body) != each.body
            for each in comments
            if key.startswith(f"{each.node_id}:")
        )

    async def _take_out_erased_names(self, board: Board, thread: Thread, continued: Mapping[str, str]) -> None:
        def unnamed(body: str) -> str:
            return markers.reworded(body, self.erased_names.named_in(body).unnamed_markdown)

        title, body = self.erased_names.unnamed(thread.title), unnamed(thread.body)
        if (title, body) != (thread.title, thread.body) and await board.fetch(thread) == thread:
            await board.update(thread, title, body)
        for id_, text in continued.items():
            if unnamed(text) != text:
                await board.edit_reply(id_, unnamed(text))

    async def _sources_of_post(self, key: str, pages: list[str], target: Target | None, *, has_row: bool) -> set[int]:
        if target and target.post.person in self.erased_keys:
            return {UNSHOWABLE}
        named = {id_ for page in pages for id_ in await self._named(page)}
        if subject := repository_in(key):
            return named | {subject}
        if marked := markers.sources_of(pages[0]):
            return named | marked
        # An older roll-up may count work that it does not name, from a repository that was public then.
        if has_row or not target:
            return named | self._visible()
        start = (target.id.period.previous or target.id.period).start(UTC)
        return named | {repo.id for repo in self.repos.values() if repo.pushed_at and repo.pushed_at >= start}

    async def _guess_for_reply(self, body: str) -> set[int]:
        named = await self._named(body)
        return named and named | self._visible()

    def _visible(self) -> set[int]:
        return {repo.id for repo in self.repos.values() if Audience(self.installed, (self.place,)).may_see(repo)}

    async def _named(self, body: str) -> set[int]:
        found = {self.ids[name] for name in _QUOTED.findall(body.lower()) if name in self.ids}
        # Someone who edits a post may link to any project.
        is_all_ours = markers.is_untouched(body)
        for name in {name for name, _, _ in _LINKED.findall(body.lower())}:
            if is_all_ours or name in self.ids or name.startswith(f"{self.installed.login.lower()}/"):
                found.add(await self._id(name))
        return found

    async def _listed(self, key: str, pages: list[str]) -> Listed:
        linked = [(await self._id(repo), kind, name) for repo, kind, name in _LINKED.findall("\n".join(pages).lower())]
        covered = {repository_in(key) or UNSHOWABLE, *markers.sources_of(pages[0]), *(id_ for id_, *_ in linked)}
        return Listed(self.session.now(), sorted(covered), frozenset(Listed.link(*each) for each in linked))

    async def _id(self, name: str) -> int:
        if name not in self.ids:  # it may have been renamed since
            self.ids[name] = await id_of_repository(self.session.client, name) or UNSHOWABLE
        return self.ids[name]


def _finish_search(
    connection: Connection, installed: InstallationConfig, place: Repo, corrected: set[str], started: datetime
) -> None:
    """A repository that comes back has lost the corrections that were given under the hub's digests, too."""
    repositories.change(connection, place.id, searched_at=started)
    jobs.enqueue(connection, "publish", [key for key in corrected if posts.get(connection, key)], installed.id, started)
    for other in (installed.hub, installed.drafts) if not place.searched_at else ():
        if other and other.searched_at and other.added_at < place.added_at and other.searched_at <= place.added_at:
            search_anew(connection, other.id, installed.id, started)


def _what_is_known(
    connection: Connection, key: str, thread: Thread, pages: list[str]
) -> tuple[Post | None, bool, set[str]]:
    """The post's row if that knows of its posting, whether it knows this text, and the keys of the replies it knows."""
    post = posts.first(connection, node_id=thread.node_id)
    if not post or post.state != "posted":
        begun = posts.get(connection, key)
        return (begun if begun and begun.is_in_doubt else None), False, set()
    written = posts.contents(connection, post.key)
    is_known = post.scope == "notice" or [written.text, *written.comments] == list(map(markers.checksum_in, pages))
    return post, is_known, {each.key for each in comment_requests.replies_to(connection, post.key) if each.attempted}


def _save(connection: Connection, place: Repo, found: list[FoundText], now: datetime) -> None:
    if repositories.get(connection, place.id):
        found_texts.save(connection, found)
        jobs.enqueue(connection, "retract_found", [place.installation_id], place.installation_id, now)


def _leaking(connection: Connection, installation: int) -> list[tuple[FoundText, Repo, Audience]]:
    installed = load_installation_config(connection, installation)
    if not installed:
        return []
    repos = repositories.of_installation(connection, installation)
    # With no valid file on record, a typo would withdraw all that a private hub holds.
    knows_hub = bool(installed.config() or installed.installation.valid_config)
    leaking = []
    for text in found_texts.of_installation(connection, installation):
        place = repos[text.repository_id]
        audience = Audience(installed, (place,))
        may_stay = all(id_ in repos and audience.may_see(repos[id_]) for id_ in text.sources)
        if not may_stay and (knows_hub or place.visibility != "private"):
            leaking.append((text, place, audience))
    return leaking


def _hand_to_its_post(connection: Connection, text: FoundText, now: datetime) -> bool:
    """A post that has a row by now is retracted in the usual way."""
    post = None if text.reply_id else posts.first(connection, node_id=text.thread)
    if not post or post.state != "posted":
        return False
    posts.change(connection, post.key, sources=sorted({*post.sources, *text.sources}))
    jobs.enqueue(connection, "retract", [post.key], post.installation_id, now)
    found_texts.remove(connection, text)
    return True


def _after_withdrawal(connection: Connection, installed: InstallationConfig, text: FoundText, now: datetime) -> None:
    """A digest is then rebuilt in place from what may be shown, if its period is on record."""
    found_texts.remove(connection, text)
    digest = None if text.reply_id else DigestId.parse(text.key, installed.installation.account_id)
    if not digest or posts.get(connection, text.key):
        return
    place = repositories.get(connection, text.repository_id)
    home = digest.repository_id or (installed.hub and installed.hub.id)
    if place and place.id == home and place.wanted_since <= digest.period.start(installed.defaults.zone):
        where = {"place_id": place.id, "medium": text.medium, "asked_for": True, "finished": True}
        # A row with a place and no thread looks its post up by its marker.
        keys = posts.add_digests(connection, installed.id, [(digest, False)], now, **where)
        jobs.enqueue(connection, "publish", keys, installed.id, now)

"""Getting a text onto GitHub exactly once, with the comments in which its lists go on."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from sqlalchemy import Connection

from bot import metrics
from bot.app import outdated_posts
from bot.app.runtime import Outdated, Runtime, Session
from bot.app.sync.record_releases import start_of
from bot.channels import markers
from bot.channels.boards import Board, Discussions, Gone, NoSuchCategory, ensure_label, write_continuations
from bot.config.digest_yml import Medium
from bot.config.settings import Settings
from bot.domain.github_records import Thread
from bot.domain.period import TagRange, parse_period
from bot.github.errors import Refused, Unavailable, Wait, ignoring
from bot.store import comment_requests, installations, jobs, posts, repositories
from bot.store.rows import Contents, DigestId, Post, Repo

FINAL_REFUSALS = (403, 410, 422)
AfterBody = Callable[[], Awaitable[None]] | None
"""What should not wait for the comments in which a long post goes on, each of which is a paced write."""


async def let_settle(settings: Settings) -> None:
    """Before looking for a write whose answer was lost: it may still be on its way."""
    await asyncio.sleep(settings.retry_delay / 3)


@dataclass(frozen=True)
class RemotePost:
    session: Session
    post: Post
    place: Repo
    medium: Medium
    tags: Sequence[markers.Tag] = ()
    after_body: AfterBody = None

    @cached_property
    def board(self) -> Board:
        return self.session.board(self.place, self.medium)

    def marked(self, text: str, sources: Collection[int]) -> str:
        return markers.mark(text, self.post.key, () if self.post.scope == "notice" else sources, *self.tags)

    async def fetch(self, thread: Thread) -> Thread:
        """Raises Gone."""
        current = await self.board.fetch(thread)
        if self.post.missing_since:
            await self.session.db.write(posts.change, self.post.key, missing_since=None)
        return current

    async def settle_doubt(self) -> None:
        await let_settle(self.session.settings)
        # Such posts may be off there, or not permitted. The next attempt lists again before it creates.
        with ignoring(*FINAL_REFUSALS):
            if await self.adopt():
                return
        await self.session.db.write(posts.unclaim, self.post.key)

    async def adopt(self) -> Thread | None:
        """The post, if it is there already: its answer was lost, or an earlier installation made it."""
        thread = (await self.listing(fresh=self.post.attempts > 0 or self.post.asked_for)).get(self.post.key)
        if thread:
            await self.session.db.write(self._record, thread)
        return thread

    async def listing(self, *, fresh: bool = False) -> dict[str, Thread]:
        """Our posts there by key, back to the period before this one's. Kept, since a hub gets thousands in a row."""
        since = await self.session.db.read(self._earliest)
        key = self.place.id, self.place.added_at, self.medium, since
        if fresh or (found := self.session.listings.get(key)) is None:
            found = {
                markers.key_of(thread.body) or "": Thread(thread.node_id, thread.number, thread.url)
                async for thread in self.board.own_threads(since)
            }
            self.session.listings[key] = found
        return found

    async def create(self, title: str, body: str, sources: Collection[int], category: str | None) -> Thread:
        """The body has its marker. A category of None means any. Raises NoSuchCategory."""
        labelled = self.post.scope != "notice"
        try:
            await self.board.prepare(category)
        except NoSuchCategory:
            if not self.post.is_draft:
                raise
            await self.board.prepare(None)
        if labelled:
            with suppress(Refused, Unavailable):  # a digest without its label is better than none
                await self._label_id()
        where = {"place_id": self.place.id, "medium": self.medium, "sources": sorted(sources)}
        if not await self.session.db.write(posts.claim, self.post, **where):
            raise Outdated
        try:
            thread = await self.board.create(title, body, labelled=labelled)
        except Wait:
            await self.session.db.write(posts.unclaim, self.post.key)
            raise
        metrics.POSTS.labels("created").inc()
        await self.session.db.write(self._record, thread)
        return thread

    async def rewrite(
        self, current: Thread, title: str, pages: Sequence[str], sources: Collection[int], *, overwrite: bool = False
    ) -> bool:
        """Returns whether anything differed. `overwrite` is for comments that someone has edited."""
        # Until the answer is in, the post may hold either text.
        if not set(sources) <= set(self.post.sources):
            await self.session.db.write(posts.change, self.post.key, sources=sorted({*self.post.sources, *sources}))
        body = markers.with_sent_to(self.marked(pages[0], sources), markers.sent_to(current.body))
        if differs := (title, body) != (current.title, current.body.replace("\r\n", "\n").strip()):
            await self.board.update(current, title, body)
            metrics.POSTS.labels("updated").inc()
        if self.after_body and pages[1:]:
            await self.after_body()
        return await self.go_on(current, pages[1:], overwrite=overwrite) or differs

    async def go_on(self, thread: Thread, comments: Sequence[str], *, overwrite: bool = False) -> bool:
        """Has the post's lists go on in just these comments. Returns whether anything differed."""
        try:
            return await write_continuations(self.board, thread, self.post.key, comments, overwrite=overwrite)
        except Unavailable:
            await let_settle(self.session.settings)
            raise

    async def label(self, thread: Thread) -> None:
        """An issue is created with its label, and a discussion cannot be."""
        if isinstance(self.board, Discussions):
            with suppress(Refused):
                await self.board.label(thread, await self._label_id())

    async def _label_id(self) -> str:
        session, place = self.session, self.place
        async with session.labelling.setdefault(place.id, asyncio.Lock()):
            if (label_id := session.labels.get(place.id)) is None:
                label_id = session.labels[place.id] = await ensure_label(session.client, place.name)
        return label_id

    def _earliest(self, connection: Connection) -> datetime | None:
        """A time before which this post, and the one that it follows, cannot have been made."""
        period = parse_period(self.post.period) if self.post.period else None
        if isinstance(period, TagRange):
            repo = repositories.get(connection, self.post.repository_id or 0)
            return start_of(connection, repo, period, UTC) if repo else None
        return outdated_posts.around(period)[0] if period else None

    def _record(self, connection: Connection, thread: Thread) -> None:
        found = {"node_id": thread.node_id, "number": thread.number, "url": thread.url}
        posts.change(connection, self.post.key, state="posted", place_id=self.place.id, medium=self.medium, **found)
        now = self.session.now()
        installation = installations.get(connection, self.post.installation_id)
        if installation and self.post.period and not self.post.is_draft:
            # Its draft and the organisation's digest link to it.
            overview = DigestId("organization", parse_period(self.post.period), installation.account_id)
            outdated_posts.recheck(connection, [self.post.twins[1]], now)
            # The editor's digests come one by one, and a rewrite after each would take half of the hour's writes.
            more_to_come = self.session.is_app and jobs.due_in(connection, installation.id, "edit", now, limit=1)
            then = now + outdated_posts.ROLL_UP_WAIT if more_to_come else now
            outdated_posts.recheck(connection, {overview.key(draft=True), str(overview)} - {self.post.key}, then)
        if comment_requests.on_thread(connection, thread.node_id, "new"):
            jobs.enqueue(connection, "acknowledge", [self.post.key], self.post.installation_id, now)


def is_edited(current: Thread, written: Contents, next_title: str) -> bool:
    """The next title may be there already, if the answer to an update was lost."""
    retitled = current.title != next_title and written.title not in (None, markers.checksum(current.title))
    return retitled or not markers.is_untouched(current.body)


@asynccontextmanager
async def noting_if_gone(runtime: Runtime, key: str) -> AsyncIterator[None]:
    try:
        yield
    except Gone as gone:
        await runtime.db.write(posts.record_missing, key, gone.is_certain, runtime.now())

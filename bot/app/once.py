"""One run of the app's own jobs, with a token in place of an App and no server.

The database may be a scratch one, or one that is kept so that the next run reads only what is new.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import datetime, tzinfo
from functools import partial

from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.answer.answer_job import read_comments
from bot.app.deliver.post_once import RemotePost
from bot.app.deliver.publish_job import refresh
from bot.app.deliver.send_job import channel_for, send
from bot.app.due_messages import Withheld, channels_for
from bot.app.installation_config import InstallationConfig, load_installation_config
from bot.app.privacy import Audience
from bot.app.run_job import execute
from bot.app.runtime import Handler, Outdated, Runtime
from bot.app.sync.follow_installations import observe, save_defaults
from bot.app.sync.read_repository import prepare, want_since
from bot.app.sync.record_changes import Recorder
from bot.app.sync.record_notes import record_changelog
from bot.app.sync.record_releases import start_of_releases
from bot.app.target import Target, is_on, locate
from bot.channels import markers
from bot.config.digest_yml import Config, Medium
from bot.config.settings import Settings
from bot.domain.github_records import ConfigText, ListedPull, Thread
from bot.domain.period import Period, TagRange
from bot.errors import InputError
from bot.github.auth import PlainToken
from bot.github.client import open_session
from bot.github.errors import GitHubError, Refused, Wait
from bot.github.repository_facts import Found, find_repository, owned_by, read_defaults
from bot.history.release_range import find_ends
from bot.logs import first_line
from bot.store import comment_requests, deliveries, installations, jobs, posts, releases, repositories
from bot.store.database import Database
from bot.store.rows import Account, Delivery, DigestId, Repo

PERMISSIONS = "The token needs contents: read, pull-requests: read, and issues: write or discussions: write"
_ATTEMPTS = 3
_LONGEST_WAIT = 120
_PULLS_AT_ONCE = 50
"""More than the server asks for, as someone is waiting. It is halved if GitHub does not manage that many."""


@asynccontextmanager
async def run_once(
    settings: Settings, token: str, database: Database, on_request: Callable[[], None] = lambda: None
) -> AsyncIterator["Run"]:
    """Whatever GitHub refuses inside becomes an InputError that names the way out."""
    try:
        async with open_session() as session:
            identity = PlainToken(session, settings, token)
            identity.on_request = on_request
            yield Run(settings, database, identity, pulls_at_once=_PULLS_AT_ONCE)
    except Wait as wait:
        raise InputError(f"a GitHub rate limit is reached; run again in {wait.seconds // 60 + 1:.0f} min") from None
    except Outdated:
        raise InputError("the repository or its post kept changing meanwhile; run again") from None
    except GitHubError as error:
        status = error.status if isinstance(error, Refused) else None
        advice = {401: ". The token is wrong or has expired", 403: f". {PERMISSIONS}"}.get(status or 0, "")
        if status == 403 and "SAML" in str(error):
            advice = f". Authorise the token for single sign-on at {settings.github_server_url}/settings/tokens"
        raise InputError(first_line(error).rstrip(".") + advice) from None


class Run(Runtime):
    async def do(self, kind: str, installation: int, target: object, handler: Handler | None = None) -> None:
        """Runs a job to its end, through short waits and a few failures. Raises what stopped it."""
        await self.db.write(jobs.resume, installation, self.now())  # an earlier run may have left it waiting
        await self.db.write(jobs.enqueue, kind, [target], installation, self.now())
        failures = 0
        while True:
            error = await execute(self, kind, str(target), handler)
            failures = failures + 1 if error else 0
            if not (job := await self.db.read(jobs.get, kind, str(target))):
                return
            wait = (job.not_before - self.now()).total_seconds()
            if error and (failures >= _ATTEMPTS or wait > _LONGEST_WAIT or isinstance(error, Refused)):
                raise error
            if wait > _LONGEST_WAIT:
                return
            await asyncio.sleep(max(wait, 0))

    async def do_all(self, kind: str, installation: int) -> bool:
        """Those that other jobs have asked for. Returns whether there were any."""
        asked = await self.db.read(jobs.of_installation, installation, kind)
        for job in asked:
            await self.do(kind, installation, job.target)
        return bool(asked)

    async def find(self, name: str) -> Repo:
        """Records the repository with its settings, and none of its history: how much depends on digest.yml."""
        if not re.fullmatch(r"[\w-]+/[\w.-]*[\w-][\w.-]*", name, re.ASCII):
            raise InputError("name the repository as OWNER/REPO, such as acme/api")
        found, defaults = await find_repository(self.session(jobs.APP).client, name)
        if not found:
            raise InputError(f"{name} does not exist on GitHub, or the token may not read it; check the name and token")
        if found.facts.owner.lower() != name.partition("/")[0].lower():
            return await self.find(found.facts.name)  # it has moved, and its new owner's digest.yml applies
        [repo] = await self.db.write(_add, [found], defaults, self.now())
        return repo

    async def find_all(self, owner: str) -> list[Repo]:
        client = self.session(jobs.APP).client
        if not (found := await owned_by(client, owner)):
            raise InputError(f"{owner} does not exist on GitHub, or has no repository that the token may read")
        return await self.db.write(_add, found, await read_defaults(client, owner), self.now())

    async def installed(self, repo: Repo) -> InstallationConfig:
        installed = await self.db.read(load_installation_config, repo.installation_id)
        assert installed
        return installed

    async def target(self, key: str) -> Target:
        target = await self.db.read(locate, key)
        assert target
        return target

    async def _recorder(self, repo_id: int) -> Recorder:
        repo = await self.db.read(repositories.require, repo_id)
        return await Recorder.begin(self.session(repo.installation_id), repo)

    async def read_period(
        self, repo: Repo, period: Period, zone: tzinfo, until: Period | None = None, *, among_many: bool = False
    ) -> datetime:
        """Also the period before it, for the trend, and what its releases contain. Returns where that begins.

        Of one `among_many`, nothing is asked unless it was pushed to. Raises InputError.
        """
        db, now = self.db, self.now()
        start = now if isinstance(period, TagRange) else (period.previous or period).start(zone)
        repo = await db.read(repositories.require, repo.id)
        is_idle = not repo.pushed_at or repo.pushed_at < start
        if among_many and (is_idle or (repo.is_read_since(start) and not repo.has_moved)):
            return start
        # First-timers are looked for from the month before a repository was added.
        added = now if among_many or start == now else outdated_posts.around(period.months[0])[1]
        await db.write(_want, repo, start, added + outdated_posts.WIDEST_OFFSET)
        await self.do("sync", repo.installation_id, repo.id)
        await db.write(repositories.change, repo.id, checked_at=now)
        recording = await self._recorder(repo.id)
        if isinstance(period, TagRange):
            await prepare(recording, period)
            await self.do("backfill", repo.installation_id, repo.id)
            await prepare(await self._recorder(repo.id), period)
            return start
        await record_changelog(recording, start)
        start = min(start, await start_of_releases(recording, period.start(zone), (until or period).end(zone)))
        await db.write(want_since, repo.id, start, now)
        await self.do("backfill", repo.installation_id, repo.id)
        return start

    async def read_for_hub(self, hub: Repo, period: Period) -> None:
        """Every repository whose work the hub may show, with its corrections, once `find_all` has recorded them."""
        installed = await self.installed(hub)
        for repo in (await self.db.read(repositories.of_installation, installed.id)).values():
            if Audience(installed, (hub,)).may_see(repo):
                start = await self.read_period(repo, period, installed.defaults.zone, among_many=True)
                if repo.id == hub.id or (repo.pushed_at and repo.pushed_at >= start):
                    await self.recall(repo)

    async def read_pulls(self, found: Found, pulls: Sequence[ListedPull], since: datetime) -> Repo:
        """Only these, so the database must be one in which no repository is read whole."""
        [repo] = await self.db.write(_add, [found], (False, None), self.now())
        await self.db.write(repositories.change, repo.id, wanted_since=since, read_since=since)
        await (await self._recorder(repo.id)).read_only(pulls)
        return repo

    async def posted(self, place: Repo, period: Period, config: Config) -> dict[str, Thread]:
        """Our posts there since the period ended, by key."""
        if not is_on(place, config.post_as):
            return {}
        if isinstance(period, TagRange):
            await self.read_period(place, period, config.zone)
            ends = find_ends(period, place.name, await self.db.read(releases.of_repository, place))
            ended = max(each.published_at for each in (ends.base, ends.last) if each)
        else:
            ended = period.end(config.zone)
        board = self.session(place.installation_id).board(place, config.post_as)
        return {markers.key_of(thread.body) or "": thread async for thread in board.own_threads(ended)}

    async def recall(self, place: Repo) -> None:
        """Takes up the corrections and choices that were commented on our posts there."""
        installation = place.installation_id
        await self.do("search", installation, place.id)
        # It asks for each corrected post to be written again, which was done when the correction was made.
        for job in await self.db.read(jobs.of_installation, installation, "publish"):
            await self.db.write(jobs.finish, job, None, self.now())

    async def adopt(self, digest: DigestId, place: Repo, medium: Medium) -> Target | None:
        """Records its post as it is. None if we have made none there."""
        installation = place.installation_id
        [key] = await self.db.write(posts.add_digests, installation, [(digest, False)], self.now())
        post = (await self.target(key)).post
        if not await RemotePost(self.session(installation), post, place, medium).adopt():
            return None
        await self.db.write(posts.change, key, finished=True)
        return await self.db.read(locate, key)

    async def hear(self, target: Target) -> bool:
        """Returns whether any command of a writer awaits an answer.

        Not only the one that began the run: of the runs that wait their turn, GitHub keeps only the last.
        """
        await read_comments(self.session(target.installed.id), target.post.key)
        await self.do("acknowledge", target.installed.id, target.post.key)
        return bool(await self.db.read(comment_requests.on_thread, target.thread.node_id, "accepted", "consulting"))

    async def answer(self, target: Target) -> None:
        """What `hear` recorded. Each gets a reply, which is how the next run knows that it is done."""
        db, installation, key = self.db, target.installed.id, target.post.key
        for kind in ("consult", "answer"):
            await self.do(kind, installation, key)
        for kind in ("backfill", "publish", "edit", "publish"):
            await self.do_all(kind, installation)
        for request in await db.read(comment_requests.on_thread, target.thread.node_id, "answered"):
            await db.write(comment_requests.add_reply, request.key, key, "Noted.", [])
        await self.do("answer", installation, key)

    async def publish(self, installation: int, key: str, *, overwrite: bool) -> Target:
        await self.do("publish", installation, key, partial(_write, overwrite))
        if await self.do_all("edit", installation):
            await self.do("publish", installation, key, partial(_write, False))
        return await self.target(key)

    async def send(self, target: Target, again: Collection[str]) -> list[Delivery]:
        """Sends a post to those of its channels that lack it, and to those in `again`. Returns how each ended.

        The next run may have another database, so a line in the post notes each channel before it is sent to.
        """
        installation, key = target.installed.id, target.post.key
        if not (wanted := channels_for(target.installed, target.repo, target.post.team)):
            return []
        before = markers.sent_to((await target.fetch(self.session(installation))).body)
        lacking = [name for name in wanted if name in again or name not in before]
        await self.db.write(deliveries.replace, installation, key, lacking, self.now())
        noted = set(before)
        for name in lacking:
            with suppress(Withheld):
                channel_for(self.settings, target, name)
                noted.add(name)
        if noted != before:
            await self.do("send", installation, key, partial(_note_channels, target, noted))
        try:
            for job in (f"{installation}:{name}" for name in lacking):
                await self.do("send", installation, job, _send_a_few_times)
                if await self.do_all("edit", installation):
                    await self.do("send", installation, job, _send_a_few_times)
        finally:
            rows = await self.db.read(deliveries.of_installation, installation)
            ended = [each for each in rows if each.post == key]
            arrived = before | {each.channel for each in ended if each.state in ("sent", "sending", "unclear")}
            if arrived != noted:
                await self.do("send", installation, key, partial(_note_channels, target, arrived))
            await self.db.write(deliveries.replace, installation, key, [], self.now())
        return ended


def _add(
    connection: Connection, listed: Sequence[Found], defaults: tuple[bool, ConfigText | None], now: datetime
) -> list[Repo]:
    """All are of one owner. A token has no installation, so the owner stands in as one."""
    owner = listed[0].owner_id
    installations.save(connection, Account(owner, owner, listed[0].facts.owner, True, False), now)
    save_defaults(connection, owner, *defaults, now)
    for found in listed:
        known = repositories.get(connection, found.facts.id)
        if known and known.installation_id == owner:
            observe(connection, known, found.facts, now)
        elif known:
            repositories.remove(connection, known)
        repositories.add(connection, owner, found.facts, wanted_since=now, now=now)
        repositories.change(connection, found.facts.id, config=found.config)
    return [repositories.require(connection, found.facts.id) for found in listed]


def _want(connection: Connection, repo: Repo, since: datetime, added_at: datetime) -> None:
    """The next sync reads back to `read_since` in one go. Until it ends, the repository counts as pushed to."""
    wanted, read = min(since, repo.wanted_since), min(since, repo.read_since or since)
    values = {"wanted_since": wanted, "read_since": read, "added_at": min(added_at, repo.added_at)}
    repositories.change(connection, repo.id, read_pushed_at=None, **values)


async def _write(afresh: bool, runtime: Runtime, key: str) -> None:
    await refresh(runtime, key, afresh=afresh)


async def _send_a_few_times(runtime: Runtime, target: str) -> datetime | None:
    again_at = await send(runtime, target)
    installation, _, channel = target.partition(":")
    waiting = await runtime.db.read(deliveries.next_due, int(installation), channel)
    return again_at if waiting and waiting.failures < _ATTEMPTS else None


async def _note_channels(target: Target, channels: Collection[str], runtime: Runtime, _: str) -> None:
    board = target.board(runtime.session(target.installed.id))
    current = await board.fetch(target.thread)
    await board.update(current, current.title, markers.with_sent_to(current.body, channels))

"""One run of the app's own jobs, with a token in place of an App and no server.

The database may be a scratch one, or one that is kept so that the next run reads only what is new.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.deliver.publish_job import refresh
from bot.app.deliver.send_job import channel_for, send
from bot.app.deliver.withdrawal import board_of
from bot.app.due_messages import Withheld, channels_for
from bot.app.installation_config import InstallationConfig, load_installation_config
from bot.app.run_job import execute
from bot.app.runtime import Handler, Outdated, Runtime
from bot.app.sync.follow_repositories import refresh_defaults
from bot.app.sync.read_repository import prepare, want_since
from bot.app.sync.record_releases import start_of_releases
from bot.app.sync.recording import Recording
from bot.app.target import Target, is_on, locate
from bot.channels import markers
from bot.config.digest_yml import Config
from bot.config.settings import Settings
from bot.domain.github_records import Facts
from bot.domain.period import Period
from bot.domain.tag_range import TagRange
from bot.errors import InputError
from bot.github.auth import PlainToken
from bot.github.client import open_session
from bot.github.errors import GitHubError, Refused, Wait
from bot.github.repository_facts import get_repository
from bot.history.release_range import find_ends
from bot.logs import first_line
from bot.store import deliveries, installations, jobs, releases, repositories
from bot.store.database import Database
from bot.store.deliveries import Delivery
from bot.store.installations import Account
from bot.store.posts import DigestId
from bot.store.repositories import Repo

PERMISSIONS = "The token needs contents: read, pull-requests: read, and issues: write or discussions: write"
_ATTEMPTS = 3
_LONGEST_WAIT = 120


@asynccontextmanager
async def run_once(settings: Settings, token: str, database: Database) -> AsyncIterator["Run"]:
    """Whatever GitHub refuses inside becomes an InputError that names the way out."""
    try:
        async with open_session() as session:
            yield Run(Runtime(settings, database, PlainToken(session, settings, token)))
    except Wait as wait:
        raise InputError(f"a GitHub rate limit is reached; run again in {wait.seconds // 60 + 1:.0f} min") from None
    except Outdated:
        raise InputError("the repository or its post kept changing meanwhile; run again") from None
    except GitHubError as error:
        status = error.status if isinstance(error, Refused) else None
        advice = {401: ". The token is wrong or has expired", 403: f". {PERMISSIONS}"}.get(status or 0, "")
        raise InputError(first_line(error) + advice) from None


@dataclass(frozen=True)
class Run:
    runtime: Runtime

    async def do(self, kind: str, installation: int, target: object, handler: Handler | None = None) -> None:
        """Runs a job to its end, through short waits and a few failures. Raises what stopped it."""
        runtime = self.runtime
        await runtime.db.write(jobs.resume, installation, runtime.now())  # an earlier run may have left it waiting
        await runtime.db.write(jobs.enqueue, kind, [target], installation, runtime.now())
        failures = 0
        while True:
            error = await execute(runtime, kind, str(target), handler)
            failures = failures + 1 if error else 0
            if not (job := await runtime.db.read(jobs.get, kind, str(target))):
                return
            wait = (job.not_before - runtime.now()).total_seconds()
            if error and (failures >= _ATTEMPTS or wait > _LONGEST_WAIT or isinstance(error, Refused)):
                raise error
            if wait > _LONGEST_WAIT:
                return
            await asyncio.sleep(max(wait, 0))

    async def find(self, name: str) -> Facts:
        if not re.fullmatch(r"[\w-]+/[\w.-]*[\w-][\w.-]*", name, re.ASCII):
            raise InputError("name the repository as OWNER/REPO, such as acme/api")
        try:
            return await get_repository(self.runtime.client(jobs.APP), name)
        except Refused as error:
            if error.status == 404:
                raise InputError(f"{name} does not exist, or the token may not read it") from None
            if error.status == 301:
                raise InputError(f"{name} has been renamed or transferred; give its present name") from None
            raise

    async def add(self, owner: str, listed: Collection[Facts]) -> InstallationConfig:
        """Reads these repositories' settings and news, but no older history: how much depends on digest.yml."""
        runtime = self.runtime
        installation = await runtime.db.write(_add, owner, listed, runtime.now())
        await refresh_defaults(runtime, runtime.client(installation), installation, owner)
        for facts in listed:
            await self.do("sync", installation, facts.id)
        installed = await runtime.db.read(load_installation_config, installation)
        assert installed
        return installed

    async def read_period(self, repo_id: int, period: Period) -> None:
        """Also the period before it, for the trend, and what its releases contain. Raises InputError."""
        recording = await self._recording(repo_id)
        if isinstance(period, TagRange):
            await prepare(recording, period)
            await self.do("backfill", recording.repo.installation_id, repo_id)
            await prepare(await self._recording(repo_id), period)
            return
        zone = recording.config.zone
        # First-timers are looked for from the month before a repository was added.
        just_after = outdated_posts.around(period.months[0])[1] + outdated_posts.WIDEST_OFFSET
        await self.runtime.db.write(repositories.change, repo_id, added_at=min(just_after, recording.repo.added_at))
        released_since = await start_of_releases(recording, period.start(zone), period.end(zone))
        await self.read_since(recording.repo, min((period.previous or period).start(zone), released_since))

    async def read_since(self, repo: Repo, since: datetime) -> None:
        await self.runtime.db.write(want_since, repo.id, since, self.runtime.now())
        await self.do("backfill", repo.installation_id, repo.id)

    async def delivered(
        self, installed: InstallationConfig, repo: Repo, period: Period, config: Config
    ) -> dict[str, str]:
        """The addresses of our posts since the period ended, by key, less those that a channel still lacks."""
        if not is_on(repo, config.post_as):
            return {}
        if isinstance(period, TagRange):
            ends = find_ends(period, repo.name, await self.runtime.db.read(releases.of_repository, repo))
            ended = max(each.published_at for each in (ends.base, ends.last) if each)
        else:
            ended = period.end(config.zone)
        board = await self.runtime.session(installed.id).board(repo, config.post_as)
        found = {}
        async for thread in board.own_threads(ended):
            digest = DigestId.parse(markers.key_of(thread.body) or "", installed.installation.account_id)
            if digest and markers.sent_to(thread.body).issuperset(channels_for(installed, repo, digest.team)):
                found[str(digest)] = thread.url
        return found

    async def publish(self, installation: int, key: str, *, overwrite: bool) -> Target:
        await self.do("publish", installation, key, partial(_write, afresh=overwrite))
        if await self.edit(installation):
            await self.do("publish", installation, key, partial(_write, afresh=False))
        target = await self.runtime.db.read(locate, key)
        assert target
        return target

    async def edit(self, installation: int) -> bool:
        """Lets the editor write what it has been asked to. Returns whether there was anything."""
        asked = await self.runtime.db.read(jobs.of_installation, installation, "edit")
        for job in asked:
            await self.do("edit", installation, job.target)
        return bool(asked)

    async def send(self, target: Target, again: Collection[str]) -> list[Delivery]:
        """Sends a post to those of its channels that lack it, and to those in `again`. Returns how each ended.

        The next run may have another database, so a line in the post notes each channel before it is sent to.
        """
        runtime, installation, key = self.runtime, target.installed.id, target.post.key
        if not (wanted := channels_for(target.installed, target.repo, target.post.team)):
            return []
        assert target.post.thread
        current = await (await board_of(runtime.session(installation), target)).fetch(target.post.thread)
        before = markers.sent_to(current.body)
        lacking = [name for name in wanted if name in again or name not in before]
        await runtime.db.write(deliveries.replace, installation, key, lacking, runtime.now())
        noted = before | {name for name in lacking if _may_send(runtime.settings, target, name)}
        if noted != before:
            await self.do("send", installation, key, partial(_note_channels, target, noted))
        try:
            for name in lacking:
                await self.do("send", installation, f"{installation}:{name}", _send_a_few_times)
                if await self.edit(installation):
                    await self.do("send", installation, f"{installation}:{name}", _send_a_few_times)
        finally:
            rows = await runtime.db.read(deliveries.of_installation, installation)
            ended = [each for each in rows if each.post == key]
            arrived = before | {each.channel for each in ended if each.state in ("sent", "sending", "unclear")}
            if arrived != noted:
                await self.do("send", installation, key, partial(_note_channels, target, arrived))
            await runtime.db.write(deliveries.replace, installation, key, [], runtime.now())
        return ended

    async def _recording(self, repo_id: int) -> Recording:
        repo = await self.runtime.db.read(repositories.require, repo_id)
        return await Recording.begin(self.runtime, self.runtime.client(repo.installation_id), repo)


def _add(connection: Connection, owner: str, listed: Iterable[Facts], now: datetime) -> int:
    """A token has no installation, so each owner stands in as one. Returns its id."""
    known = {each.login.lower(): each.id for each in installations.every(connection)}
    installation = known.get(owner.lower(), len(known) + 1)
    installations.save(connection, Account(installation, installation, owner, True, False), now)
    for facts in listed:
        if not repositories.get(connection, facts.id):
            repositories.add(connection, installation, facts, wanted_since=now, now=now)
            repositories.change(connection, facts.id, read_since=now)
    return installation


def _may_send(settings: Settings, target: Target, name: str) -> bool:
    try:
        channel_for(settings, target, name)
    except Withheld:
        return False
    return True


async def _write(runtime: Runtime, key: str, *, afresh: bool) -> None:
    await refresh(runtime, key, afresh=afresh)


async def _send_a_few_times(runtime: Runtime, target: str) -> datetime | None:
    again_at = await send(runtime, target)
    installation, _, channel = target.partition(":")
    waiting = await runtime.db.read(deliveries.next_due, int(installation), channel)
    return again_at if waiting and waiting.failures < _ATTEMPTS else None


async def _note_channels(target: Target, channels: Collection[str], runtime: Runtime, _: str) -> None:
    board = await board_of(runtime.session(target.installed.id), target)
    assert target.post.thread
    current = await board.fetch(target.post.thread)
    await board.update(current, current.title, markers.with_sent_to(current.body, channels))

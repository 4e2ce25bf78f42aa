"""The job in which the editor writes one digest. It holds no post's lock, so a slow model delays no retraction."""

import asyncio
import logging
import traceback
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from importlib import import_module
from types import ModuleType

import msgspec
from sqlalchemy import Connection

from bot import metrics
from bot.app import outdated_posts
from bot.app.digests.make import PUBLIC_PART, MadeDigest, usable
from bot.app.digests.post import made_for
from bot.app.privacy import Audience, visible_work
from bot.app.runtime import Runtime
from bot.app.target import Obstacle, Target, clear, locate
from bot.config.settings import Settings
from bot.domain.change import Change
from bot.github.reader import GitHubReader
from bot.store import editions, jobs, people, repositories
from bot.store.rows import DigestId, Repo, StoredEdition
from bot.writing.editor.dossier import Dossier, dossier_of
from bot.writing.editor.edition import Edition, listed
from bot.writing.editor.failures import ModelError
from bot.writing.editor.lookups import MOST_REQUESTS_TO_GITHUB, Sources

_log = logging.getLogger(__name__)

MESSAGES_WAIT = timedelta(hours=1)
_PAUSE = timedelta(minutes=10)
_GIVE_UP_AFTER = timedelta(days=3)
_SHARE_BEFORE_ROLL_UPS = 0.85
"""Of the monthly cap. The rest is kept for the organisation's digest, which is written last and read most."""


@dataclass(frozen=True)
class Task:
    dossier: Dossier | None
    question: str
    sources: dict[int, Repo]
    has_comments: bool
    changes: dict[str, tuple[int, str, datetime]]
    """By id, each one's repository, commit and time."""


@dataclass(frozen=True)
class MonthlyCap:
    runtime: Runtime
    installation: int
    share: float = 1

    async def left(self) -> int:
        spent = await self.runtime.db.read(editions.spent, self.installation, f"{self.runtime.now():%Y-%m}")
        return int(self.runtime.settings.llm_monthly_tokens * self.share) - spent

    async def spend(self, tokens: int) -> None:
        metrics.MODEL_TOKENS.inc(tokens)
        await self.runtime.db.write(editions.spend, self.installation, f"{self.runtime.now():%Y-%m}", tokens)


def ask_editor(connection: Connection, target: Target, awaited: StoredEdition, size: int, now: datetime) -> None:
    """The earlier its time, the sooner a job runs. So the most-read digests get the month's tokens first."""
    job = target.post.key + PUBLIC_PART * awaited.key.endswith(PUBLIC_PART)
    if not jobs.get(connection, "edit", job) or not awaited.failure:
        rank = ("contributor", "team", "organization", "repository").index(target.id.scope)
        head_start = timedelta(hours=rank, seconds=min(size, 3000))
        jobs.enqueue(connection, "edit", [job], target.installed.id, now - head_start)


def write_anew(connection: Connection, settings: Settings, id_: DigestId, installation: int) -> None:
    for stored in editions.by_keys(connection, installation, [str(id_), f"{id_}{PUBLIC_PART}"]).values():
        text = stored.text if settings.llm_model else None
        editions.save(connection, replace(stored, text=text, write_anew=True, failure=None, failed_on=None))


async def edit(runtime: Runtime, job: str) -> datetime | None:
    if not (target := await runtime.db.read(locate, job.removesuffix(PUBLIC_PART))):
        return None
    target = replace(target, public_only=job.endswith(PUBLIC_PART))
    key = str(target.id) + PUBLIC_PART * target.public_only
    if not (task := await runtime.build(_task, runtime.settings, target)):
        await runtime.db.write(_wake_post, target, runtime.now())
        return None
    try:
        edition = await ask_for_edition(runtime, target, task)
    except ModelError as error:
        _log.warning("the built-in writer words %s: %s", key, error)
        since = await runtime.db.write(_record_failure, target, key, task, error, runtime.now())
        failing_for = runtime.now() - since
        if _is_final(error) or failing_for > _GIVE_UP_AFTER:
            return None
        return runtime.now() + (_PAUSE if failing_for < MESSAGES_WAIT else MESSAGES_WAIT)
    await runtime.db.write(_record, target, key, task, edition, runtime.now())
    return None


async def ask_for_edition(runtime: Runtime, target: Target, task: Task) -> Edition:
    """Raises ModelError."""
    settings, client, repos = runtime.settings, runtime.session(target.installed.id).client, task.sources.values()
    sources = Sources(
        lambda ids: runtime.db.read(_described, target.audience, task, ids),
        {repo.name: GitHubReader(client, repo) for repo in repos},
        [repo.name for repo in repos if settings.may_send_code(is_public=repo.visibility == "public")],
        MOST_REQUESTS_TO_GITHUB,
    )
    async with editor_for(runtime, target, task) as (editor, cap):
        edition: Edition = await editor.edit(task.dossier, sources, settings, cap)
    return edition


@asynccontextmanager
async def editor_for(runtime: Runtime, target: Target, task: Task) -> AsyncIterator[tuple[ModuleType, MonthlyCap]]:
    """Raises ModelError. After a time-out the model is left alone for a while, or each digest would wait for it."""
    if not task.dossier:
        raise ModelError("nothing_to_tell")
    if (until := runtime.paused_until.get(runtime.settings.llm_model)) and runtime.now() < until:
        raise ModelError("timed_out")
    await clear(runtime.session(target.installed.id), target.audience, task.sources.values())
    is_last = target.id.scope != "repository" or "organization" not in target.installed.defaults.digests
    editor = await load_editor()
    try:
        yield editor, MonthlyCap(runtime, target.installed.id, 1 if is_last else _SHARE_BEFORE_ROLL_UPS)
    except ModelError as error:
        if error.failure == "timed_out":
            runtime.paused_until[runtime.settings.llm_model] = runtime.now() + _PAUSE
        raise
    except Exception as error:  # a digest must arrive, and the error's own text may quote private work
        place = traceback.extract_tb(error.__traceback__)[-1]
        _log.error("the editor failed: %s in %s, line %s", type(error).__name__, place.name, place.lineno)
        raise ModelError("bad_answer") from None


async def load_editor() -> ModuleType:
    """Importing it takes seconds, which would hold up the server's other work."""
    return await asyncio.to_thread(import_module, "bot.writing.editor.editor")


def _is_final(error: ModelError) -> bool:
    """Next month's tokens are for next month's digests."""
    return error.is_about_this_text or error.failure == "cap"


def _task(connection: Connection, settings: Settings, target: Target) -> Task | None:
    try:
        made = made_for(connection, settings, target)
    except Obstacle:
        return None
    if not (made.awaited and made.model):
        return None
    before = [target.id.of_period(previous)] if (previous := target.id.period.previous) else []
    last = next(iter(_editions(connection, target.audience, before)), None)
    earlier = None if made.stored.write_anew else made.edition
    related = _editions(connection, target.audience, _related(target.id, made))
    dossier = dossier_of(made.digest, made.brief, made.model, earlier=earlier, related=related, last=last)
    return task_of(made, dossier)


def task_of(made: MadeDigest, dossier: Dossier | None) -> Task:
    entries, keys = listed(made.digest), made.inputs.work.keys
    has_comments = bool(made.brief.guidance) or any(entry.is_reworded for entry in entries)
    changes = {entry.id: (keys[entry.id][0], entry.change.sha, entry.change.landed_at) for entry in entries}
    return Task(dossier, made.question, made.inputs.sources, has_comments, changes)


def _related(id_: DigestId, made: MadeDigest) -> list[DigestId]:
    """The monthly digests of its subject and of its repositories."""
    subjects = [id_, *(DigestId("repository", id_.period, id_.account_id, each) for each in made.inputs.sources)]
    periods = dict.fromkeys((id_.period, *made.digest.period.months))
    return [other for each in subjects for period in periods if (other := each.of_period(period)) != id_]


def _editions(connection: Connection, audience: Audience, ids: Sequence[DigestId]) -> list[Edition]:
    stored = editions.by_keys(connection, audience.installed.id, set(map(str, ids)))
    found = (usable(connection, audience, id_, stored[str(id_)]) for id_ in ids if str(id_) in stored)
    return list(filter(None, found))


def _described(connection: Connection, audience: Audience, task: Task, ids: Sequence[str]) -> dict[str, Change]:
    known, sources = task.changes, task.sources
    if not (wanted := {known[id_][:2]: id_ for id_ in ids}):
        return {}
    times = [known[id_][2] for id_ in ids]
    # One may have turned private while the editor was reading.
    current = repositories.of_installation(connection, audience.installed.id, {repo_id for repo_id, _ in wanted})
    repos = [repo for repo in current.values() if repo.visibility == sources[repo.id].visibility]
    span = min(times), max(times) + timedelta(seconds=1)
    work = visible_work(connection, audience, repos, span, None, {sha for _, sha in wanted})
    found = {wanted.get((repo_id, each.sha)): each for repo_id, own in work.changes.items() for each in own}
    # Pull requests that were merged together share a commit.
    found |= {each.id: each for own in work.changes.values() for each in own}
    return {id_: found[id_] for id_ in ids if id_ in found}


def _record(connection: Connection, target: Target, key: str, task: Task, edition: Edition, now: datetime) -> None:
    if not locate(connection, target.post.key):
        return
    unnamed = people.erased_names(connection).unnamed  # a file or a diff may still name them
    statements = tuple(
        replace(each, text=unnamed(each.text), heading=unnamed(each.heading), search=unnamed(each.search))
        for each in edition.statements
    )
    text = msgspec.to_builtins(replace(edition, statements=statements))
    editions.save(connection, StoredEdition(target.installed.id, key, text, sorted(task.sources), task.has_comments))
    _wake_post(connection, target, now)


def _record_failure(
    connection: Connection, target: Target, key: str, task: Task, error: ModelError, now: datetime
) -> datetime:
    """Returns since when it has been failing."""
    before = editions.get(connection, target.installed.id, key)
    since = (before.failure and before.failing_since) or now
    failed_on = task.question if _is_final(error) else None
    if locate(connection, target.post.key):
        editions.save(connection, replace(before, failure=error.failure, failed_on=failed_on, failing_since=since))
    if not before.failure:
        _wake_post(connection, target, now)
    return since


def _wake_post(connection: Connection, target: Target, now: datetime) -> None:
    installation = target.installed.id
    outdated_posts.recheck(connection, () if target.public_only else target.post.twins, now)
    channels = [job.target for job in jobs.of_installation(connection, installation, "send")]
    jobs.enqueue(connection, "send", channels, installation, now)

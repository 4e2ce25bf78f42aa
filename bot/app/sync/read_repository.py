"""The jobs that read a repository: its news at once, its older history when nothing else waits, and ranges of tags."""

import asyncio
import hashlib
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from bot.analysis.credit import is_person
from bot.app import outdated_posts
from bot.app.change_loader import Loader
from bot.app.installation_config import holds_defaults, load_installation_config
from bot.app.privacy import ALL_TIME
from bot.app.runtime import Runtime, Session
from bot.app.sync.follow_installations import history_start, observe, refresh_defaults
from bot.app.sync.record_changes import Recorder
from bot.app.sync.record_notes import record_advisories, record_changelog, record_release_notes
from bot.app.sync.record_releases import EARLIER_WORK_WITHIN, record_release_list, start_of_releases, trace
from bot.app.sync.recording import config_of
from bot.domain.change import Person
from bot.domain.period import Month, Quarter, TagRange
from bot.github.accounts import new_since
from bot.github.commits import UNREAD
from bot.github.errors import Refused
from bot.github.repository_facts import Snapshot, read_snapshot
from bot.history.commits import Branch, reachable
from bot.store import change_queries, commits, gaps, jobs, people, posts, releases, repositories
from bot.store.rows import Repo

_BACKFILL_RESERVE = 0.3
_SYNC_RESERVE = 0.05
_RULES_VERSION = 2
"""Raise it when commits become changes in a new way, and every repository is read again."""
_IN_ONE_RUN = 2000


async def sync(runtime: Runtime, target: str) -> None:
    if repo := await runtime.db.read(repositories.get, int(target)):
        await read_repository(runtime.session(repo.installation_id), repo, repo.recheck_since, _SYNC_RESERVE)


async def read_repository(session: Session, repo: Repo, recheck_since: datetime | None, reserve: float = 0) -> None:
    started = session.now()
    try:
        snapshot = await read_snapshot(session.client, repo.node_id)
    except Refused:
        await session.db.write(jobs.enqueue, "survey", [repo.installation_id], repo.installation_id, started)
        raise
    if holds_defaults(snapshot.facts):
        await refresh_defaults(session, snapshot.facts.owner)
    repo, is_first = await session.db.write(_save_snapshot, repo.id, snapshot, started)
    if recheck_since:
        await session.db.write(gaps.make_due, [repo.id], started)
    recorder = await Recorder.begin(session, repo, reserve)
    lack = snapshot.problem and f"its changelog is not looked for: {snapshot.problem}"
    await recorder.note_outcome("snapshot", lack)
    is_owners_text = snapshot.codeowners is not None
    await recorder.note_outcome("codeowners", None if is_owners_text else "CODEOWNERS is not UTF-8, so it is not read")
    await record_release_list(recorder, snapshot, started, recheck_since)
    last_month = max(history_start(started, 1), repo.wanted_since)
    floor = repo.read_since or last_month
    if not is_first:
        await recorder.catch_up(snapshot.head, floor, recheck_since)
    await session.db.write(_restart_if_rules_changed, repo)
    await recorder.read_back(floor, recheck_since)
    await record_changelog(recorder, recheck_since or last_month)
    await record_advisories(recorder)
    # Otherwise, as much history is wanted anyway as a release may ask for.
    if floor < started and repo.wanted_since > last_month - EARLIER_WORK_WITHIN:
        await session.db.write(want_since, repo.id, await start_of_releases(recorder, last_month, UNREAD), started)
    await session.db.write(_finish, repo, floor, recheck_since, started)
    await prove_first_timers(session, repo.id)


async def backfill(runtime: Runtime, target: str) -> datetime | None:
    """One month at a time, newest first."""
    repo = await runtime.db.read(repositories.get, int(target))
    if not repo or not repo.read_since:
        return None
    session = runtime.session(repo.installation_id)
    if repo.read_since <= repo.wanted_since:
        await prove_first_timers(session, repo.id)
        return None
    month = Month.of(repo.read_since, UTC)
    since = max(outdated_posts.around(month)[0], repo.wanted_since)
    recorder = await Recorder.begin(session, repo, _BACKFILL_RESERVE)
    await recorder.read_back(since)
    await record_changelog(recorder, since)
    await session.db.write(_extend, repo, month, since, session.now())
    return runtime.now()


def ask_recheck(connection: Connection, repo: Repo, since: datetime, now: datetime) -> None:
    """Have the next sync read again what landed after `since`: titles and labels are often fixed after merging."""
    if not repo.recheck_since or since < repo.recheck_since:
        repositories.change(connection, repo.id, recheck_since=since)
        jobs.enqueue(connection, "sync", [repo.id], repo.installation_id, now)


def want_since(connection: Connection, repo_id: int, since: datetime, now: datetime) -> None:
    repo = repositories.require(connection, repo_id)
    if since < repo.wanted_since:
        repositories.change(connection, repo_id, wanted_since=since)
        jobs.enqueue(connection, "backfill", [repo_id], repo.installation_id, now)


def _restart_if_rules_changed(connection: Connection, repo: Repo) -> None:
    """Changes keep their keys when they are read again, and with them their corrections."""
    reading, config = repositories.reading(connection, repo.id, lock=True), config_of(connection, repo)
    if not config:
        return
    decisive = _RULES_VERSION, config.branches, config.people, reading.mailmap
    rules = hashlib.sha256(repr(decisive).encode()).hexdigest()[:20]
    if rules != reading.rules:
        commits.unconfirm(connection, repo.id)
        frontier = {reading.head: UNREAD.isoformat()} if reading.head else None
        repositories.change_reading(connection, repo.id, rules=rules, frontier=frontier, other_branches=None)


def _save_snapshot(connection: Connection, repo_id: int, snapshot: Snapshot, now: datetime) -> tuple[Repo, bool]:
    """Returns the repository as it now is, and whether this is the first look at its history."""
    reading, repo = repositories.reading(connection, repo_id, lock=True), repositories.require(connection, repo_id)
    observe(connection, repo, snapshot.facts, now)
    config = None if holds_defaults(snapshot.facts) else snapshot.config
    codeowners = people.erased_names(connection).unnamed(snapshot.codeowners or "")
    read = {name: getattr(snapshot, name) for name in ("default_branch", "mailmap", "gitattributes")}
    changelog_path = reading.changelog_path if snapshot.problem else snapshot.changelog_path
    repositories.change_reading(connection, repo_id, changelog_path=changelog_path, codeowners=codeowners, **read)
    if config != repo.config:
        repositories.change(connection, repo_id, config=config)
        posts.release_unposted(connection, repo.installation_id, repo_id)
    has_new_rules = reading.gitattributes != snapshot.gitattributes or (reading.codeowners or "") != codeowners
    if repo.read_since and (config != repo.config or has_new_rules):
        outdated_posts.recheck_newest(connection, repo.installation_id, repo, now)
    if snapshot.head and not reading.head:
        frontier = {snapshot.head: UNREAD.isoformat()}
        repositories.change_reading(connection, repo_id, head=snapshot.head, frontier=frontier)
    return repositories.require(connection, repo_id), not reading.head and not reading.indexed_since


def _finish(connection: Connection, repo: Repo, floor: datetime, rechecked: datetime | None, started: datetime) -> None:
    """`repo` is as it was when the reading began."""
    current = repositories.require(connection, repo.id)
    values: dict[str, object] = {"read_pushed_at": repo.pushed_at}
    if rechecked or not current.read_since:
        values["checked_at"] = started
    if rechecked and current.recheck_since and rechecked <= current.recheck_since:
        values["recheck_since"] = None
    if not current.read_since:
        values["read_since"] = floor
        outdated_posts.recheck_newest(connection, repo.installation_id, repo, started)
        jobs.enqueue(connection, "backfill", [repo.id], repo.installation_id, started)
    repositories.change(connection, repo.id, **values)
    gaps.drop_stale(connection, repo.id, started)
    jobs.enqueue(connection, "analyse", [repo.id], repo.installation_id, started)
    outdated_posts.replan(connection, repo.installation_id, started)


def _extend(connection: Connection, repo: Repo, month: Month, since: datetime, now: datetime) -> None:
    """An older month completes its own digests and the next month's trend, and may show who is new in the newest."""
    repositories.change(connection, repo.id, read_since=since)
    repo, installation = repositories.require(connection, repo.id), repo.installation_id
    span = outdated_posts.around(month)[0], outdated_posts.around(month + 1)[1]
    more = bool(repositories.unread(connection, installation, span[0]))
    persons = change_queries.accounts_in(connection, installation, [repo.id], *span) if more else None
    periods = outdated_posts.periods_over([month, month + 1])
    outdated_posts.recheck_work(connection, repo, periods, persons, now, more_to_come=more)
    if not more or commits.has_whole_history(connection, repo, repositories.reading(connection, repo.id)):
        recent = outdated_posts.recent_periods(connection, installation, now, repo)
        outdated_posts.recheck_work(connection, repo, recent, (), now, more_to_come=more)
    begins_a_quarter = Quarter.containing(month.first_day).first_day == month.first_day
    if begins_a_quarter or month.end(UTC) > repo.added_at - timedelta(days=32):
        outdated_posts.replan(connection, installation, now)


async def prepare(recorder: Recorder, asked: TagRange) -> None:
    """Reads what it can at once, and leaves older history to the backfill. Raises InputError."""
    db, repo, found = recorder.db, recorder.repo, await trace(recorder, asked)
    if not repo.is_read_since(found.start):
        await db.write(want_since, repo.id, found.start, recorder.now())
        return
    last, graph = found.difference.ends.last, await db.read(releases.graph, repo.id)
    # A release may be tagged on a maintenance branch, whose commits are not read otherwise.
    if last and last.sha not in await asyncio.to_thread(reachable, graph, [(await recorder.reading()).head or ""]):
        if not await db.read(commits.rows_of, repo.id, [last.sha]):
            await recorder.read_apart(Branch(commits.OF_A_TAG + last.tag, last.sha), found.start)
        await recorder.read_details(repo.read_since or found.start)
    await record_release_notes(recorder)


async def prove_first_timers(session: Session, repo_id: int) -> None:
    """Someone whose first recorded change is recent may have worked here before the record begins."""
    repo, candidates = await session.db.read(_unproven, repo_id)
    if not candidates:
        return
    recorder = await Recorder.begin(session, repo)
    async with recorder.optional("newcomers", "nobody is called a first-time contributor"):
        logins = [str(person.login) for person in candidates]
        new = await new_since(session.client, repo.node_id, logins, repo.wanted_since)
        await session.db.write(_save_proofs, repo, candidates, new, session.now())


def _unproven(connection: Connection, repo_id: int) -> tuple[Repo, dict[Person, datetime]]:
    repo, reading = repositories.require(connection, repo_id), repositories.reading(connection, repo_id)
    if not repo.is_read_since(repo.wanted_since) or commits.has_whole_history(connection, repo, reading):
        return repo, {}
    asked, recent = change_queries.first_timer_proofs(connection, repo_id), history_start(repo.added_at, 1)
    firsts = change_queries.first_landings(connection, repo_id)
    unasked = {key for key in firsts if firsts[key] >= recent} - asked.keys()
    persons = people.by_keys(connection, repo.installation_id, unasked)
    return repo, {person: firsts[key] for key, person in persons.items() if person.login and is_person(person)}


def _save_proofs(
    connection: Connection, repo: Repo, firsts: dict[Person, datetime], new: set[str], now: datetime
) -> None:
    for person, first in firsts.items():
        change_queries.save_proof(connection, repo.id, person.key, person.login in new)
        if person.login in new:
            outdated_posts.recheck_work(connection, repo, outdated_posts.periods_at(first), [person.key], now)


async def analyse(runtime: Runtime, target: str) -> datetime | None:
    """Older changes are analysed by the first digest that needs them."""
    has_more = await runtime.build(_analyse_some, int(target), history_start(runtime.now(), 1))
    return runtime.now() if has_more else None


def _analyse_some(connection: Connection, repo_id: int, since: datetime) -> bool:
    """Returns whether more may be left."""
    repo = repositories.get(connection, repo_id)
    installed = repo and load_installation_config(connection, repo.installation_id)
    if not (repo and installed):
        return False
    loader, made = Loader(connection, installed, {repo.id: repo}), 0
    for rows in change_queries.batches(connection, [repo.id], since, ALL_TIME[1], None):
        if made >= _IN_ONE_RUN:
            return True
        made += len(loader.analyse_outdated(rows))
    return False

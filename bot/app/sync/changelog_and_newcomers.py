"""What a digest draws on beside changes: the changelog, and proof that someone is new."""

import asyncio
from datetime import UTC, datetime

from sqlalchemy import Connection

from bot.analysis.people.credit import is_person
from bot.app import outdated_posts
from bot.app.digest_inputs import has_whole_history
from bot.app.installation_config import load_installation_config
from bot.app.runtime import Deployment
from bot.app.sync.follow_repositories import history_start
from bot.app.sync.recording import Recording
from bot.domain.change import Person
from bot.domain.period import Month
from bot.github.accounts import is_new_since
from bot.github.client import Client
from bot.github.repository_facts import read_versions
from bot.store import change_queries, commits, people, repositories
from bot.store.repositories import Repo
from bot.text.changelogs import added_entries


async def read_changelog(deployment: Deployment, client: Client, repo: Repo, since: datetime) -> None:
    """For each finished month after `since`, compare the file at its start and at its end."""
    if not (spans := await deployment.db.read(_unread_spans, repo, since, deployment.now())):
        return
    recording = await Recording.begin(deployment, client, repo)
    async with recording.optional("changelog", "the changelog is not read"):
        for month, path, before, after in spans:
            versions = await read_versions(client, repo.node_id, path, before, after)
            # A changelog that arrives whole, new or moved, tells of years and not of this month.
            entries = await asyncio.to_thread(added_entries, *versions) if versions else ()
            await deployment.db.write(_save_changelog, repo, month, f"{before}..{after}", entries, deployment.now())


async def prove_first_timers(deployment: Deployment, client: Client, repo_id: int) -> None:
    """Someone whose first recorded change is recent may have worked here before the record begins."""
    repo, candidates = await deployment.db.read(_unproven, repo_id)
    if not candidates:
        return
    recording = await Recording.begin(deployment, client, repo)
    async with recording.optional("newcomers", "nobody is called a first-time contributor"):
        for person, first in candidates:
            assert person.login
            proven = await is_new_since(client, repo.name, person.login, repo.wanted_since)
            await deployment.db.write(_save_proof, repo, person, proven, first, deployment.now())


def _unread_spans(
    connection: Connection, repo: Repo, since: datetime, now: datetime
) -> list[tuple[Month, str, str, str]]:
    path = repositories.reading(connection, repo.id).changelog_path
    installed = load_installation_config(connection, repo.installation_id)
    config = installed and installed.config(repo)
    if not path or not config:
        return []
    first = Month.of(since + outdated_posts.WIDEST_OFFSET * 2, UTC)
    last = Month.of(now, config.zone) - 1
    read = {row.span for row in change_queries.changelog_rows(connection, [repo.id], str(first), str(last))}
    spans = []
    for month in first.through(last):
        before, after = (
            commits.last_before(connection, repo.id, at) for at in (month.start(config.zone), month.end(config.zone))
        )
        if before and after and before != after and f"{before}..{after}" not in read:
            spans.append((month, path, before, after))
    return spans


def _save_changelog(
    connection: Connection, repo: Repo, month: Month, span: str, entries: tuple[str, ...], now: datetime
) -> None:
    change_queries.save_changelog(connection, repo.id, str(month), span, entries)
    outdated_posts.recheck_work(
        connection,
        repo,
        outdated_posts.periods_over([month]),
        change_queries.accounts_in(connection, repo.installation_id, [repo.id], *outdated_posts.around(month)),
        now,
    )


def _unproven(connection: Connection, repo_id: int) -> tuple[Repo, list[tuple[Person, datetime]]]:
    repo = repositories.require(connection, repo_id)
    if not repo.is_read_since(repo.wanted_since) or has_whole_history(
        connection, repo, repositories.reading(connection, repo_id)
    ):
        return repo, []
    asked = change_queries.first_timer_proofs(connection, repo_id)
    recent = history_start(repo.added_at, 1)
    firsts = {
        key: first
        for key, first in change_queries.first_landings(connection, repo_id).items()
        if first >= recent and key not in asked
    }
    persons = people.by_keys(connection, repo.installation_id, firsts).values()
    return repo, [(person, firsts[person.key]) for person in persons if person.login and is_person(person)]


def _save_proof(
    connection: Connection, repo: Repo, person: Person, proven: bool, first: datetime, now: datetime
) -> None:
    change_queries.save_proof(connection, repo.id, person.key, proven)
    if proven:
        outdated_posts.recheck_work(
            connection, repo, outdated_posts.periods_over(outdated_posts.months_of(first)), [person.key], now
        )

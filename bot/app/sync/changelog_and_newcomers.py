"""Proof that someone is new to a repository whose history is recorded only in part."""

from datetime import datetime

from sqlalchemy import Connection

from bot.analysis.credit import is_person
from bot.app import outdated_posts
from bot.app.runtime import Deployment
from bot.app.sync.follow_repositories import history_start
from bot.app.sync.recording import Recording
from bot.domain.change import Person
from bot.github.accounts import is_new_since
from bot.github.client import Client
from bot.store import change_queries, people, repositories
from bot.store.commits import has_whole_history
from bot.store.repositories import Repo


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

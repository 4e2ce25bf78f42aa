from collections.abc import Collection
from dataclasses import asdict
from datetime import datetime

from sqlalchemy import Connection, delete, func, select

from bot.domain.github_records import Facts
from bot.store import editions
from bot.store.database import Rows, insert_new
from bot.store.rows import Reading, Repo
from bot.store.tables import posts, readings, repositories

_ROWS, _READINGS = Rows(Repo, repositories, "name"), Rows(Reading, readings)
get, require, change, change_reading = _ROWS.get, _ROWS.require, _ROWS.change, _READINGS.change


def of_installation(connection: Connection, installation: int, only: Collection[int] | None = None) -> dict[int, Repo]:
    # Given both, SQLite would go through all of the installation's.
    wanted = {"installation_id": installation} if only is None else {"id": list(only)}
    found = _ROWS.where(connection, **wanted)
    return {repo.id: repo for repo in found if repo.installation_id == installation}


def unread(connection: Connection, installation: int, since: datetime) -> list[Repo]:
    """Those whose history back to that time is still to be read."""
    not_reached = repositories.c.read_since.is_(None) | (repositories.c.read_since > since)
    return _ROWS.where(connection, repositories.c.wanted_since <= since, not_reached, installation_id=installation)


def named(connection: Connection, installation: int, name: str) -> Repo | None:
    return _ROWS.first(connection, func.lower(repositories.c.name) == name.lower(), installation_id=installation)


def awaiting_advisories(connection: Connection, installation: int, now: datetime) -> set[int]:
    query = select(repositories.c.id).join(readings).where(repositories.c.installation_id == installation)
    return set(connection.scalars(query.where(readings.c.advisories_due_at <= now)))


def add(connection: Connection, installation: int, facts: Facts, *, wanted_since: datetime, now: datetime) -> None:
    row = {"installation_id": installation, "former_names": [], "added_at": now, "wanted_since": wanted_since}
    insert_new(connection, repositories, [asdict(facts) | row])
    insert_new(connection, readings, [{"repository_id": facts.id}])


def remove(connection: Connection, repo: Repo) -> None:
    """Only from its own installation: after a transfer, the new owner's may have added it already."""
    # A post about it in another repository stays, to be withdrawn.
    its = ((posts.c.repository_id == repo.id) & posts.c.place_id.is_(None)) | (posts.c.place_id == repo.id)
    connection.execute(delete(posts).where(its, posts.c.installation_id == repo.installation_id))
    editions.forget(connection, repo.installation_id, lambda edition: repo.id in edition.sources)
    owned = repositories.c.installation_id == repo.installation_id
    connection.execute(delete(repositories).where(repositories.c.id == repo.id, owned))


def reading(connection: Connection, id_: int, *, lock: bool = False) -> Reading:
    if lock:
        connection.execute(select(readings.c.head).filter_by(repository_id=id_).with_for_update())
    return _READINGS.require(connection, id_)


def readings_of(connection: Connection, ids: Collection[int]) -> dict[int, Reading]:
    return {each.repository_id: each for each in _READINGS.where(connection, repository_id=list(ids))}

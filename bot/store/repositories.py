from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, select, update

from bot.domain.github_records import ConfigText, Facts
from bot.store import editions
from bot.store.database import insert_new
from bot.store.installations import Progress
from bot.store.tables import posts, readings, repositories

_COLUMNS = [str(column.name) for column in repositories.c]
_ONE = select(repositories).where(repositories.c.id == bindparam("id"))
_ALL = (
    select(repositories)
    .where(repositories.c.installation_id == bindparam("installation"))
    .order_by(repositories.c.name)
)
_SOME = _ALL.where(repositories.c.id.in_(bindparam("ids")))
_NAMED = _ALL.with_only_columns(repositories.c.id).where(func.lower(repositories.c.name) == bindparam("name"))
_UNREAD = _ALL.where(
    repositories.c.wanted_since <= bindparam("since"),
    repositories.c.read_since.is_(None) | (repositories.c.read_since > bindparam("since")),
)
_READINGS = select(readings).where(readings.c.repository_id.in_(bindparam("ids")))


@dataclass(frozen=True, slots=True)
class Repo(Facts):
    installation_id: int
    former_names: list[str]
    added_at: datetime
    config: ConfigText | None
    schedules: Progress | None
    wanted_since: datetime
    read_since: datetime | None
    """Everything that landed after this is recorded, up to the latest sync."""
    read_pushed_at: datetime | None
    recheck_since: datetime | None
    """Asks the next sync to read everything after this again."""
    checked_at: datetime | None
    searched_at: datetime | None
    """When it was last searched for posts and replies of ours."""

    @property
    def has_moved(self) -> bool:
        return self.read_since is None or self.pushed_at != self.read_pushed_at

    def is_read_since(self, moment: datetime) -> bool:
        return self.read_since is not None and self.read_since <= moment


@dataclass(frozen=True, slots=True)
class Reading:
    """Where the reading of a repository's history stands."""

    repository_id: int
    default_branch: str | None
    gitattributes: str | None
    changelog_path: str | None
    newest_update: datetime | None
    index_wanted_since: datetime | None
    indexed_since: datetime | None
    index_cursor: str | None
    head: str | None
    frontier: dict[str, str] | None
    """The next unread commits, each with the newest time known behind it. Empty once the first commit is reached."""
    other_branches: dict[str, Any] | None
    """`since` when, and up to which `tips`, the other counted branches are read."""
    mailmap: str | None
    rules: str | None
    """A checksum of all that decides how commits become changes. When it differs, they are read again."""
    codeowners: str | None
    releases_listed_at: datetime | None
    advisories: list[str] | None
    """The GHSA and CVE ids of those that the repository has published."""
    advisories_due_at: datetime | None
    """When to ask again, while a change names an advisory that is not among them."""


def get(connection: Connection, id_: int) -> Repo | None:
    row = connection.execute(_ONE, {"id": id_}).first()
    return _repo(row) if row else None


def require(connection: Connection, id_: int) -> Repo:
    return _repo(connection.execute(_ONE, {"id": id_}).one())


def of_installation(connection: Connection, installation: int, only: Collection[int] | None = None) -> dict[int, Repo]:
    rows = connection.execute(_ALL if only is None else _SOME, {"installation": installation, "ids": list(only or ())})
    return {repo.id: repo for repo in map(_repo, rows.all())}


def unread(connection: Connection, installation: int, since: datetime) -> list[Repo]:
    """Those whose history back to that time is still to be read."""
    return [_repo(row) for row in connection.execute(_UNREAD, {"installation": installation, "since": since})]


def awaiting_advisories(connection: Connection, installation: int, now: datetime) -> set[int]:
    query = select(repositories.c.id).join(readings).where(repositories.c.installation_id == installation)
    return set(connection.scalars(query.where(readings.c.advisories_due_at <= now)))


def id_named(connection: Connection, installation: int, name: str) -> int | None:
    """Like GitHub, follows a rename until another repository takes the old name."""
    if current := connection.scalar(_NAMED, {"installation": installation, "name": name.lower()}):
        return int(current)
    ours = repositories.c.installation_id == installation
    renamed = connection.execute(select(repositories.c.id, repositories.c.former_names).where(ours))
    return next((row.id for row in renamed if name.lower() in row.former_names), None)


def add(connection: Connection, installation: int, facts: Facts, *, wanted_since: datetime, now: datetime) -> None:
    row = {"installation_id": installation, "former_names": [], "added_at": now, "wanted_since": wanted_since}
    insert_new(connection, repositories, [asdict(facts) | row])
    insert_new(connection, readings, [{"repository_id": facts.id}])


def change(connection: Connection, id_: int, /, **values: Any) -> None:
    connection.execute(update(repositories).where(repositories.c.id == id_).values(values))


def remove(connection: Connection, repo: Repo) -> None:
    """Only from its own installation: after a transfer, the new owner's may have added it already."""
    # A post about it in another repository stays, to be withdrawn.
    its = ((posts.c.repository_id == repo.id) & posts.c.place_id.is_(None)) | (posts.c.place_id == repo.id)
    connection.execute(delete(posts).where(its, posts.c.installation_id == repo.installation_id))
    editions.forget(connection, repo.installation_id, lambda edition: repo.id in edition.sources)
    owned = repositories.c.installation_id == repo.installation_id
    connection.execute(delete(repositories).where(repositories.c.id == repo.id, owned))


def reading(connection: Connection, id_: int, *, lock: bool = False) -> Reading:
    query = select(readings).where(readings.c.repository_id == id_)
    return Reading(*connection.execute(query.with_for_update() if lock else query).one())


def readings_of(connection: Connection, ids: Collection[int]) -> dict[int, Reading]:
    return {row[0]: Reading(*row) for row in connection.execute(_READINGS, {"ids": list(ids)}).all()}


def change_reading(connection: Connection, id_: int, /, **values: Any) -> None:
    connection.execute(update(readings).where(readings.c.repository_id == id_).values(values))


def _repo(row: Row[Any]) -> Repo:
    values: dict[str, Any] = dict(zip(_COLUMNS, row, strict=True))
    values["config"] = values["config"] and ConfigText(**values["config"])
    return Repo(**values)

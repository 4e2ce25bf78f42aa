"""What the editor wrote of each digest, and what that cost each installation."""

from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select

from bot.store.database import insert, upsert
from bot.store.tables import editions, model_usage

_KEYS_IN_A_QUERY = 500


@dataclass(frozen=True)
class StoredEdition:
    installation_id: int
    key: str
    text: dict[str, Any] | None = None
    sources: list[int] = field(default_factory=list)
    """The repositories that its text may draw on."""
    has_comments: bool = False
    """Whether the editor was shown words that were typed under the post."""
    write_anew: bool = False
    failure: str | None = None
    """Why the last attempt gave no text."""
    failed_on: str | None = None
    """A checksum of what it was asked, if asking that again is of no use."""
    failing_since: datetime | None = None


def get(connection: Connection, installation: int, key: str) -> StoredEdition:
    return by_keys(connection, installation, [key]).get(key, StoredEdition(installation, key))


def by_keys(connection: Connection, installation: int, wanted: Collection[str]) -> dict[str, StoredEdition]:
    wanted = sorted(wanted)
    batches = (wanted[start : start + _KEYS_IN_A_QUERY] for start in range(0, len(wanted), _KEYS_IN_A_QUERY))
    return {each.key: each for batch in batches for each in _where(connection, installation, editions.c.key.in_(batch))}


def keys(connection: Connection, installation: int) -> set[str]:
    return set(connection.scalars(select(editions.c.key).where(editions.c.installation_id == installation)))


def failing(connection: Connection, installation: int) -> list[StoredEdition]:
    return _where(connection, installation, editions.c.failure.is_not(None))


def save(connection: Connection, edition: StoredEdition) -> None:
    upsert(connection, editions, [asdict(edition)])


def forget(connection: Connection, installation: int, is_meant: Callable[[StoredEdition], bool]) -> list[str]:
    """Returns their keys."""
    meant = [each.key for each in _where(connection, installation) if is_meant(each)]
    for key in meant:
        connection.execute(delete(editions).where(editions.c.installation_id == installation, editions.c.key == key))
    return meant


def spent(connection: Connection, installation: int, month: str) -> int:
    query = select(model_usage.c.tokens).where(
        model_usage.c.installation_id == installation, model_usage.c.month == month
    )
    return connection.scalar(query) or 0


def spend(connection: Connection, installation: int, month: str, tokens: int) -> None:
    statement = insert(connection, model_usage).values(installation_id=installation, month=month, tokens=tokens)
    total = {"tokens": model_usage.c.tokens + tokens}
    connection.execute(statement.on_conflict_do_update(index_elements=["installation_id", "month"], set_=total))


def _where(connection: Connection, installation: int, *tests: ColumnElement[bool]) -> list[StoredEdition]:
    query = select(editions).where(editions.c.installation_id == installation, *tests)
    return [StoredEdition(*row) for row in connection.execute(query)]

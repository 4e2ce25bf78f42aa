"""What the editor wrote of each digest, and what that cost each installation."""

from collections.abc import Callable, Collection
from dataclasses import asdict

from sqlalchemy import Connection, delete, select

from bot.store.database import Rows, insert, upsert, values_of
from bot.store.rows import StoredEdition
from bot.store.tables import editions, model_usage

_ROWS = Rows(StoredEdition, editions)


def get(connection: Connection, installation: int, key: str) -> StoredEdition:
    return _ROWS.first(connection, installation_id=installation, key=key) or StoredEdition(installation, key)


def by_keys(connection: Connection, installation: int, wanted: Collection[str]) -> dict[str, StoredEdition]:
    return {each.key: each for each in _ROWS.where(connection, installation_id=installation, key=list(wanted))}


def keys(connection: Connection, installation: int) -> set[str]:
    return values_of(connection, editions.c.key, installation_id=installation)


def failing(connection: Connection, installation: int) -> list[StoredEdition]:
    return _ROWS.where(connection, editions.c.failure.is_not(None), installation_id=installation)


def save(connection: Connection, edition: StoredEdition) -> None:
    upsert(connection, editions, [asdict(edition)])


def forget(connection: Connection, installation: int, is_meant: Callable[[StoredEdition], bool]) -> list[str]:
    """Returns their keys."""
    meant = [each.key for each in _ROWS.where(connection, installation_id=installation) if is_meant(each)]
    for key in meant:
        connection.execute(delete(editions).where(editions.c.installation_id == installation, editions.c.key == key))
    return meant


def spent(connection: Connection, installation: int, month: str) -> int:
    return connection.scalar(select(model_usage.c.tokens).filter_by(installation_id=installation, month=month)) or 0


def spend(connection: Connection, installation: int, month: str, tokens: int) -> None:
    statement = insert(connection, model_usage).values(installation_id=installation, month=month, tokens=tokens)
    total = {"tokens": model_usage.c.tokens + tokens}
    connection.execute(statement.on_conflict_do_update(index_elements=["installation_id", "month"], set_=total))

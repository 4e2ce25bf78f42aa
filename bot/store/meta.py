import secrets

from sqlalchemy import Connection, delete

from bot.store.database import find, insert_new, upsert
from bot.store.tables import meta


def get(connection: Connection, key: str) -> str | None:
    return find(connection, meta.c.value, key=key).scalar()


def put(connection: Connection, key: str, value: str) -> None:
    upsert(connection, meta, [{"key": key, "value": value}])


def remove(connection: Connection, key: str) -> None:
    connection.execute(delete(meta).where(meta.c.key == key))


def require_room(connection: Connection) -> None:
    """Writes more than fits in one page, and deletes it again. Raises if the database is full."""
    put(connection, "probe", secrets.token_hex(2500))
    remove(connection, "probe")


def put_first(connection: Connection, key: str, value: str) -> str:
    """Returns the value that stands, which is an earlier one if there was any."""
    insert_new(connection, meta, [{"key": key, "value": value}])
    return get(connection, key) or value

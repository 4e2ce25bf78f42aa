from sqlalchemy import Connection, select

from bot.store.database import upsert
from bot.store.tables import meta


def get(connection: Connection, key: str) -> str | None:
    return connection.scalars(select(meta.c.value).where(meta.c.key == key)).first()


def put(connection: Connection, key: str, value: str) -> None:
    upsert(connection, meta, [{"key": key, "value": value}])

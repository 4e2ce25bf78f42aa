"""What migrations share. Columns are declared as in `tables.py`."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from bot.store.tables import column, definition


def create(table: str, primary_key: str, /, **columns: Any) -> sa.Table:
    return op.create_table(table, *definition(primary_key, **columns))


def add(table: str, /, **columns: Any) -> None:
    """They may be null."""
    for name, kind in columns.items():
        op.add_column(table, column(name, kind | None))

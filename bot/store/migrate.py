"""Bringing a database to this version's schema."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from filelock import FileLock
from sqlalchemy import Connection, func, inspect, select, text
from sqlalchemy.exc import DBAPIError

from bot.errors import InputError
from bot.store.database import Database, sqlite_file
from bot.store.tables import metadata

_MIGRATION_LOCK = 0x646967657374
_MIGRATIONS = Path(__file__).parent / "migrations"


def open_database(url: str) -> Database:
    try:
        database = Database(url)
        # SQLite does not wait for another process that is turning a new file's log on.
        opening = FileLock(f"{database.file}.opening") if database.file else nullcontext()
        with ExitStack() as on_failure:
            on_failure.callback(database.close)
            with opening, database.transaction() as connection:
                _migrate(connection)
            on_failure.pop_all()
    except DBAPIError as error:
        raise InputError(f"cannot open the database (DATABASE_URL): {str(error.orig).splitlines()[0]}") from None
    except OSError as error:
        raise InputError(f"cannot open the database (DATA_DIR): {error.strerror}: {error.filename}") from None
    return database


def existing_file(url: str) -> Path | None:
    """SQLite's. A command would otherwise make an empty database in the wrong place, and report on that."""
    if (file := sqlite_file(url)) and not file.is_file():
        raise InputError(f"there is no database at {file}; set DATA_DIR or DATABASE_URL as the server has it")
    return file


@contextmanager
def existing_database(url: str) -> Iterator[Database]:
    existing_file(url)
    try:
        with closing(open_database(url)) as database:
            yield database
    except DBAPIError as error:
        raise InputError(f"the database failed: {str(error.orig).splitlines()[0]}") from None


@contextmanager
def scratch_database() -> Iterator[Database]:
    """An empty one that is deleted afterwards."""
    with (
        TemporaryDirectory(prefix="digestbot-") as folder,
        closing(open_database(f"sqlite:///{folder}/scratch.db")) as database,
    ):
        yield database


def run_alembic(connection: Connection, action: Literal["upgrade", "stamp"], revision: str) -> None:
    # Imported here, since it would cost every process 20 MB that few of them need.
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    getattr(command, action)(settings, revision)


def _migrate(connection: Connection) -> None:
    on_postgres = connection.dialect.name == "postgresql"
    if on_postgres:
        connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    *earlier, newest = sorted(file.name.partition("_")[0] for file in _MIGRATIONS.glob("versions/*.py"))
    is_stamped = inspect(connection).has_table("alembic_version")
    if not (current := is_stamped and connection.scalar(text("SELECT version_num FROM alembic_version"))):
        metadata.create_all(connection, checkfirst=False)
        run_alembic(connection, "stamp", newest)
    elif current in earlier:
        run_alembic(connection, "upgrade", newest)
    elif current != newest:
        raise InputError(
            f"the database has schema {current}, written by a newer Digestbot; upgrade this one, or restore a backup"
        )
    if on_postgres and not inspect(connection).has_table("procrastinate_jobs"):
        from procrastinate.schema import SchemaManager

        connection.exec_driver_sql(SchemaManager.get_schema().replace("%", "%%"))

"""Backing a database up, knowing that it was restored, and copying it into an empty PostgreSQL one."""

import hashlib
import os
import secrets
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Table, insert, inspect, make_url, select, text
from sqlalchemy.exc import DBAPIError

from bot.config.credentials import replacing
from bot.errors import InputError
from bot.store import meta
from bot.store.database import Database
from bot.store.migrate import existing_file, open_database, scratch_database
from bot.store.tables import metadata

_BATCH = 1000
_STAMP = "stamp"
_POSTGRES_STAMP = text("SELECT 'meta'::regclass::oid || ' ' || extract(epoch FROM pg_postmaster_start_time())")


def may_be_restored(connection: Connection) -> bool:
    """Whether the stamp in the database differs from the one outside it, which no backup holds.

    For SQLite that is a file beside it. For PostgreSQL it is the id of a table, which `pg_restore` changes, and the
    server's start, which a snapshot changes. A mere restart of PostgreSQL thus counts too.
    """
    stored = meta.get(connection, _STAMP)
    if file := _stamp_file(connection):
        return stored != (file.read_text() if file.exists() else None)
    return stored not in (None, connection.scalar(_POSTGRES_STAMP))


def renew_stamp(connection: Connection) -> None:
    """Makes all earlier backups recognisable."""
    if file := _stamp_file(connection):
        meta.put(connection, _STAMP, stamp := secrets.token_hex(8))
        file.write_text(stamp)
    else:
        meta.put(connection, _STAMP, connection.execute(_POSTGRES_STAMP).scalar_one())


def _stamp_file(connection: Connection) -> Path | None:
    return Path(f"{connection.engine.url.database}.stamp") if connection.dialect.name == "sqlite" else None


def write_backup(url: str, file: Path) -> None:
    try:
        with replacing(file) as partial:
            if source := existing_file(url):
                _copy_sqlite(source, partial)
            else:
                _dump_postgres(make_url(url), partial)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from None


def _copy_sqlite(source: Path, target: Path) -> None:
    try:
        with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(target)) as copy:
            live.backup(copy)
            # Otherwise whoever opens the copy gets two more files beside it.
            copy.execute("PRAGMA journal_mode=DELETE")
            [verdict] = copy.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.Error as error:
        raise InputError(f"cannot back up {source}: {error}") from None
    if verdict != "ok":
        raise InputError(f"{source} is damaged, so no backup was written: {' '.join(verdict.split())}")


def _dump_postgres(url: URL, output: Path) -> None:
    if not shutil.which("pg_dump"):
        raise InputError("backing up PostgreSQL needs pg_dump; install its client programs, or use your host's backups")
    # Other users can read a command line, so the password goes in the environment.
    password = url.password or url.query.get("password")
    public = url.difference_update_query(["password"])._replace(drivername="postgresql", password=None)
    done = subprocess.run(
        ["pg_dump", "--format=custom", "--no-password", f"--dbname={public}", f"--file={output}"],
        env=os.environ | ({"PGPASSWORD": str(password)} if password else {}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise InputError(" ".join(done.stderr.split()) or f"pg_dump ended with status {done.returncode}")


def copy_to(source: Database, url: str) -> int:
    """Into an empty database. Returns the number of rows."""
    try:
        _require_empty(url)
        with closing(open_database(url)) as target, source.transaction(write=False) as old, target.transaction() as new:
            _transfer(old, new)
            summaries = {table: _summary(table, old) for table in metadata.sorted_tables}
            if name := next((table.name for table in summaries if summaries[table] != _summary(table, new)), None):
                raise InputError(f"nothing was copied: the table {name} read back differently from the target")
            return sum(count for count, _ in summaries.values())
    except DBAPIError as error:
        raise InputError(f"nothing was copied: {str(error.orig).splitlines()[0]}") from None


@contextmanager
def scratch_copy(source: Connection) -> Iterator[Connection]:
    """A transaction in a copy that is deleted afterwards."""
    with scratch_database() as copy:
        if isinstance(live := source.connection.dbapi_connection, sqlite3.Connection):
            with closing(sqlite3.connect(str(copy.file))) as file:
                live.backup(file)
        with copy.transaction() as connection:
            if source.dialect.name != "sqlite":
                _transfer(source, connection)
            yield connection


def _transfer(source: Connection, target: Connection) -> None:
    for table in metadata.sorted_tables:
        for rows in source.execute(select(table)).mappings().partitions(_BATCH):
            target.execute(insert(table), [dict(row) for row in rows])


def _require_empty(url: str) -> None:
    """Our own tables may be there without rows, as `doctor` or an interrupted copy leaves them."""
    with closing(Database(url)) as target, target.transaction(write=False) as connection:
        for name in inspect(connection).get_table_names():
            if name == "alembic_version" or name.startswith("procrastinate_"):
                continue
            if name not in metadata.tables or connection.scalar(select(1).select_from(metadata.tables[name]).limit(1)):
                raise InputError(f"the target is not empty (see its table {name}); copy into a new database")


def _summary(table: Table, connection: Connection) -> tuple[int, int]:
    """Blind to order, since the two databases sort text differently."""
    count = checksum = 0
    for row in connection.execute(select(table).execution_options(yield_per=_BATCH)):
        count += 1
        checksum += int.from_bytes(hashlib.sha256(ascii(tuple(row)).encode()).digest())
    return count, checksum

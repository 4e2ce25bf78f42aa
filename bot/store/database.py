"""Transactions on SQLite or PostgreSQL, run off the event loop."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import copy_context
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, Connection, Engine, Select, Table, bindparam, create_engine
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import NoResultFound
from sqlalchemy.ext.compiler import compiles

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Source = Table | Column[Any] | Select[Any]
_Result = sa.Result[*tuple[Any, ...]]
_SEVERAL = list, set, frozenset, dict
_POSTGRES = {"pool_pre_ping": True, "pool_size": 10, "connect_args": {"connect_timeout": 5}, "hide_parameters": True}


def sqlite_file(url: str) -> Path | None:
    parsed = sa.make_url(url)
    return Path(parsed.database or "") if parsed.get_backend_name() == "sqlite" else None


class Database:
    def __init__(self, url: str) -> None:
        self.file = sqlite_file(url)
        self.engine = _sqlite(url, self.file) if self.file else create_engine(url, **_POSTGRES)
        self._readers = ThreadPoolExecutor(4, "read")
        # SQLite takes one writer at a time, and a queue is fairer and faster than its lock.
        self._writers = ThreadPoolExecutor(1 if self.file else 6, "write")

    def transaction(self, *, write: bool = True) -> AbstractContextManager[Connection]:
        return _transaction(self.engine, write=write)

    async def read(self, query: Callable[Concatenate[Connection, _P], _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await self._run(lambda connection: query(connection, *args, **kwargs), write=False)

    async def write(self, query: Callable[Concatenate[Connection, _P], _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await self._run(lambda connection: query(connection, *args, **kwargs), write=True)

    def empty_log(self) -> None:
        """SQLite's write-ahead log, which may hold what has been deleted."""
        if self.file:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._writers.shutdown(cancel_futures=True)
        self.engine.dispose()

    async def _run(self, query: Callable[[Connection], _T], *, write: bool) -> _T:
        def transact() -> _T:
            with self.transaction(write=write) as connection:
                return query(connection)

        threads = self._writers if write else self._readers
        return await asyncio.get_running_loop().run_in_executor(threads, copy_context().run, transact)


class Among(sa.FunctionElement[bool]):
    """IN with its list as one parameter, so that one statement serves every length, and none is too great."""

    inherit_cache = True

    def __init__(self, column: ColumnElement[Any], values: str | list[Any]) -> None:
        """A text names the parameter."""
        kind = sa.ARRAY(column.type).with_variant(sa.JSON, "sqlite")
        super().__init__(column, bindparam(values, type_=kind) if isinstance(values, str) else sa.literal(values, kind))


@compiles(Among)
def _among(element: Among, compiler: sa.Compiled, **options: Any) -> str:
    form = "{} IN (SELECT value FROM json_each({}))" if compiler.dialect.name == "sqlite" else "{} = ANY({})"
    return form.format(*(compiler.process(each, **options) for each in element.clauses))


def find(connection: Connection, source: _Source, /, *tests: ColumnElement[bool], **wanted: Any) -> _Result:
    """`wanted` has by column the value that it must have, or a list, set or dict of those that it may."""
    lists = {name: list(value) for name, value in wanted.items() if isinstance(value, _SEVERAL)}
    query = _filtered(source, tuple(wanted), tuple(lists))
    return connection.execute(query.where(*tests) if tests else query, wanted | lists)


def values_of(connection: Connection, column: Column[Any], /, *tests: ColumnElement[bool], **wanted: Any) -> set[Any]:
    return set(find(connection, column, *tests, **wanted).scalars())


@lru_cache(256)  # building a statement takes longer than running most
def _filtered(source: _Source, names: tuple[str, ...], lists: tuple[str, ...]) -> Select[Any]:
    query = source if isinstance(source, Select) else sa.select(source)
    columns = (query.columns_clause_froms[0].c[name] for name in names)
    return query.where(*(Among(c, c.name) if c.name in lists else c == bindparam(c.name) for c in columns))


class Rows(Generic[_T]):
    """A table's rows as values of a class whose fields are among its columns."""

    def __init__(self, kind: type[_T], table: Table, *order: str) -> None:
        self._kind: Callable[..., _T] = kind
        self._table, self._key = table, next(iter(table.primary_key))
        self._every = sa.select(*table.c[*(each.name for each in fields(cast(Any, kind)))]).order_by(*order)
        self._update = table.update().where(self._key == bindparam("which"))

    def where(self, connection: Connection, /, *tests: ColumnElement[bool], **wanted: Any) -> list[_T]:
        return [self._kind(*row) for row in find(connection, self._every, *tests, **wanted).all()]

    def first(self, connection: Connection, /, *tests: ColumnElement[bool], **wanted: Any) -> _T | None:
        return next(iter(self.where(connection, *tests, **wanted)), None)

    def get(self, connection: Connection, key: int | str) -> _T | None:
        return self.first(connection, **{self._key.name: key})

    def require(self, connection: Connection, key: int | str) -> _T:
        if not (found := self.get(connection, key)):
            raise NoResultFound(f"{key} is no longer among the {self._table.name}")
        return found

    def change(self, connection: Connection, key: int | str, /, **values: Any) -> None:
        connection.execute(self._update, values | {"which": key})


def writable(connection: Connection) -> AbstractContextManager[Connection]:
    """The same transaction if it may write, or else a new one beside it."""
    return nullcontext(connection) if connection.info["writes"] else _transaction(connection.engine, write=True)


@contextmanager
def _transaction(engine: Engine, *, write: bool) -> Iterator[Connection]:
    """One that only reads sees the database as it was at one moment."""
    on_sqlite = engine.dialect.name == "sqlite"
    with engine.connect() as connection:
        connection.info["writes"] = write
        if not (on_sqlite or write):
            connection.execution_options(isolation_level="REPEATABLE READ")
        with connection.begin():
            if on_sqlite:
                # A deferred transaction that later writes fails at once if another process wrote meanwhile.
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection


def _sqlite(url: str, file: Path) -> Engine:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch(mode=0o600)
    # Each length of an IN list is a statement of its own, and the long ones are large.
    options = {"timeout": 8, "isolation_level": None, "cached_statements": 64}
    engine = create_engine(url, connect_args=options, hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def same_row(table: Table, row: object) -> ColumnElement[bool]:
    return sa.and_(*(column == getattr(row, column.name) for column in table.primary_key))


def insert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def upsert(connection: Connection, table: Table, rows: Sequence[dict[str, Any]], *, newer: str | None = None) -> None:
    """With `newer`, a row replaces only one whose time in that column is not later."""
    if not rows:
        return
    statement = insert(connection, table)
    keys = [column.name for column in table.primary_key]
    updates = {name: statement.excluded[name] for name in rows[0] if name not in keys}
    where = table.c[newer] <= statement.excluded[newer] if newer else None
    connection.execute(statement.on_conflict_do_update(index_elements=keys, set_=updates, where=where), list(rows))


def insert_new(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        connection.execute(insert(connection, table).on_conflict_do_nothing(), list(rows))

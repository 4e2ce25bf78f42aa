from dataclasses import fields
from datetime import UTC, datetime
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import msgspec
import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, Table, Text

from bot.domain.github_records import Comment, ConfigText, Hint
from bot.store import rows


class Moment(sa.TypeDecorator[datetime]):
    """An aware time, stored as UTC: SQLite keeps no zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# People's text goes in JSON columns, since PostgreSQL's text type refuses some characters.
Value = sa.JSON(none_as_null=True)


class Holding(sa.TypeDecorator[Any]):
    """A value of one of our classes, stored as JSON."""

    impl = Value
    cache_ok = True

    def __init__(self, kind: type) -> None:
        super().__init__()
        self.kind = kind

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return msgspec.to_builtins(value)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return None if value is None else msgspec.convert(value, self.kind)


_TYPES: dict[Any, Any] = {str: Text, Literal: Text, int: BigInteger, bool: Boolean, datetime: Moment}
metadata = sa.MetaData()


def _of(parent: str, name: str, **options: Any) -> Column[int]:
    return Column(name, BigInteger, ForeignKey(f"{parent}.id", ondelete="CASCADE"), nullable=False, **options)


def _installation(**options: Any) -> Column[int]:
    return _of("installations", "installation_id", **options)


def _repository() -> Column[int]:
    return _of("repositories", "repository_id", primary_key=True)


def _table_of(row: Any, name: str, key: str, *more: Column[Any] | Index, **types: Any) -> Table:
    """A column for each field of `row`, unless `more` has it. `types` are those that a field's type does not give."""
    columns = []
    for each in (each for each in fields(row) if each.name not in [given.name for given in more]):
        kinds = get_args(each.type) if get_origin(each.type) in (Union, UnionType) else [each.type]
        stored_as = types.get(each.name) or _TYPES.get(get_origin(kinds[0]) or kinds[0], Value)
        columns.append(Column(each.name, stored_as, nullable=NoneType in kinds, autoincrement=False))
    return Table(name, metadata, *columns, *more, sa.PrimaryKeyConstraint(*key.split()))


def _where_set(name: str, column: str, tested: str) -> Index:
    is_set = sa.text(f"{tested} IS NOT NULL")
    return Index(name, column, sqlite_where=is_set, postgresql_where=is_set)


meta = Table("meta", metadata, Column("key", Text, primary_key=True), Column("value", Text, nullable=False))

events = Table(
    "events",
    metadata,
    Column("delivery", Text, primary_key=True),
    Column("received_at", Moment, nullable=False),
    Column("hint", Holding(Hint)),
    _where_set("events_pending", "received_at", "hint"),
)

jobs = _table_of(
    rows.Job,
    "jobs",
    "kind target",
    Index("jobs_due", "not_before", "installation_id", "lane"),
    Index("jobs_in_lane", "installation_id", "lane", "not_before", "target"),
    version=Integer,
    failures=Integer,
    error=Value,
)

installations = _table_of(
    rows.Installation, "installations", "id", config=Holding(ConfigText), valid_config=Holding(ConfigText)
)

holds = Table(
    "holds",
    metadata,
    Column("installation_id", BigInteger, primary_key=True),
    Column("lane", Text, primary_key=True),
    Column("until", Moment, nullable=False),
)

writes = Table("writes", metadata, _installation(primary_key=True), Column("at", Moment, primary_key=True))

repositories = _table_of(rows.Repo, "repositories", "id", _installation(index=True), config=Holding(ConfigText))

readings = _table_of(rows.Reading, "readings", "repository_id", _repository(), gitattributes=Value, codeowners=Value)

pending_pulls = Table(
    "pending_pulls",
    metadata,
    _repository(),
    Column("node_id", Text, primary_key=True),
    Column("merged_at", Moment, nullable=False),
)

gaps = Table(
    "gaps",
    metadata,
    _repository(),
    Column("item", Text, primary_key=True),
    Column("error", Value, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("retry_at", Moment, nullable=False),
)

commits = Table(
    "commits",
    metadata,
    _repository(),
    Column("sha", Text, primary_key=True),
    Column("change_key", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("claimed_number", Integer),
    Column("landed_at", Moment, nullable=False),
    Column("branch", Text),
    Column("via", Text),
    Column("shape", Value),
    Index("commits_of_change", "repository_id", "change_key"),
)

changes = Table(
    "changes",
    metadata,
    _repository(),
    Column("key", Text, primary_key=True),
    Column("number", Integer),
    Column("sha", Text, nullable=False),
    Column("branch", Text),
    Column("author", Text),
    Column("landed_at", Moment, nullable=False),
    Column("updated_at", Moment),
    Column("may_revert", Boolean, nullable=False),
    Column("has_files", Boolean, nullable=False),
    Column("details", Value, nullable=False),
    Column("problem", Text),
    Column("changelog_lines", Value),
    Column("released_in", Value),
    Column("released_at", Moment),
    Column("release_known", Boolean),
    Column("analysis_version", Text),
    Column("analysis", sa.LargeBinary),
    _where_set("changes_with_problems", "problem", "problem"),
    Index("changes_by_release", "repository_id", "released_at"),
    Index("changes_by_time", "repository_id", "landed_at", "author"),
    Index("changes_that_revert", "repository_id", "may_revert", "landed_at"),
)

releases = Table(
    "releases",
    metadata,
    _repository(),
    Column("tag", Text, primary_key=True),
    Column("published_at", Moment, nullable=False),
    Column("prerelease", Boolean, nullable=False),
    Column("sha", Text, nullable=False),
    Column("notes", Value),
    Column("notes_read_at", Moment),
    Column("guides", Value),
    Column("side_tag", Boolean),
)

ancestors = Table(
    "ancestors",
    metadata,
    _repository(),
    Column("sha", Text, primary_key=True),
    Column("parents", Value, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("originals", Value, nullable=False),
    Column("files", Value),
)

participants = Table(
    "participants",
    metadata,
    _repository(),
    Column("change_key", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("landed_at", Moment, nullable=False),
    Index("participants_by_person", "person", "landed_at"),
    Index("participants_by_time", "repository_id", "landed_at", "person"),
)

people = Table(
    "people",
    metadata,
    _installation(primary_key=True),
    Column("key", Text, primary_key=True),
    Column("login", Text),
    Column("name", Text),
    Column("emails", Holding(tuple[str, ...]), nullable=False),
    Column("bot", Boolean, nullable=False),
    Column("erased", Boolean, nullable=False),
    Index("people_by_name", "installation_id", "name"),
)

# It belongs to no installation, so that an erasure outlasts them all.
erased = Table(
    "erased",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Column("words", Integer, nullable=False),
)

first_timers = Table(
    "first_timers",
    metadata,
    _repository(),
    Column("person", Text, primary_key=True),
    Column("proven", Boolean, nullable=False),
)

changelogs = Table(
    "changelogs",
    metadata,
    _repository(),
    Column("month", Text, primary_key=True),
    Column("span", Text, nullable=False),
    Column("entries", Value, nullable=False),
)

posts = _table_of(
    rows.Post,
    "posts",
    "key",
    _installation(),
    Column("node_id", Text, index=True),
    Column("contents", Holding(rows.Contents)),
    Index("posts_by_period", "installation_id", "period", "scope"),
    Index("posts_by_subject", "installation_id", "scope", "person", "repository_id"),
    reason=Value,
    detail=Value,
    attempts=Integer,
    number=Integer,
)

channel_deliveries = _table_of(
    rows.Delivery,
    "channel_deliveries",
    "post channel",
    Column("post", Text, ForeignKey("posts.key", ondelete="CASCADE")),
    _installation(),
    Index("deliveries_by_channel", "installation_id", "channel", "state"),
    error=Value,
    failures=Integer,
)

found_texts = _table_of(
    rows.FoundText, "found_texts", "repository_id thread reply_id", _of("repositories", "repository_id"), number=Integer
)

replays = Table(
    "replays",
    metadata,
    _repository(),
    Column("thread", Text, primary_key=True),
    Column("key", Text, nullable=False),
    Column("requests", Value, nullable=False),
    Column("listed", Value),
)

corrections = Table(
    "corrections",
    metadata,
    _repository(),
    Column("change_key", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("field", Text, primary_key=True),
    Column("value", Value),
    Column("at", Moment, nullable=False),
)

choices = Table(
    "choices",
    metadata,
    _installation(primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("field", Text, primary_key=True),
    Column("value", Value),
    Column("at", Moment, nullable=False),
)

requests = Table(
    "requests",
    metadata,
    Column("key", Text, primary_key=True),
    _installation(),
    Column("thread", Text, nullable=False, index=True),
    Column("user_id", BigInteger, nullable=False),
    Column("comment", Holding(Comment), nullable=False),
    Column("written_at", Moment, nullable=False),
    Column("state", Text, nullable=False),
    Column("role", Text),
    Column("silent", Boolean, nullable=False),
    Column("contents_before", Holding(rows.Contents)),
)

replies = Table(
    "replies",
    metadata,
    Column("key", Text, ForeignKey("requests.key", ondelete="CASCADE"), primary_key=True),
    Column("post", Text, ForeignKey("posts.key", ondelete="CASCADE"), nullable=False, index=True),
    Column("text", Value),
    Column("sources", Value, nullable=False),
    Column("attempted", Boolean, nullable=False),
    Column("remote_id", Text),
)

editions = _table_of(rows.StoredEdition, "editions", "installation_id key", _installation())

model_usage = Table(
    "model_usage",
    metadata,
    _installation(primary_key=True),
    Column("month", Text, primary_key=True),
    Column("tokens", BigInteger, nullable=False),
)

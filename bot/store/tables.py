"""The tables. A column is declared by the Python type of its values."""

from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
import sqlalchemy as sa
from sqlalchemy import Index

from bot.domain.change import Person
from bot.domain.github_records import Hint
from bot.store import rows
from bot.store.rows import InstallationId, PostKey, Small, Words

_OWNERS = {"installation_id": InstallationId, "repository_id": Annotated[int, "repositories.id"]}
_JSON = sa.JSON(none_as_null=True)
metadata = sa.MetaData()


class Moment(sa.TypeDecorator[datetime]):
    """An aware time, stored as UTC: SQLite keeps no zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Holding(sa.TypeDecorator[Any]):
    """A value of one of our classes, stored as JSON."""

    impl = _JSON
    cache_ok = True

    def __init__(self, kind: type) -> None:
        super().__init__()
        self.kind = kind

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return msgspec.to_builtins(value)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return None if value is None else msgspec.convert(value, self.kind)


_TYPES: dict[Any, Any] = {
    str: sa.Text,
    Literal: sa.Text,
    int: sa.BigInteger,
    bool: sa.Boolean,
    bytes: sa.LargeBinary,
    datetime: Moment,
}


def _table(name: str, primary_key: str, row: Any = None, /, **columns: Any) -> sa.Table:
    return sa.Table(name, metadata, *definition(primary_key, row, **columns))


def definition(primary_key: str, row: Any = None, /, **columns: Any) -> list[sa.schema.SchemaItem]:
    """A column for each field of `row`, and for each part of the key: text, or an owner. `columns` overrides."""
    key = primary_key.split()
    owner = {each: _OWNERS[each] for each in key if each in _OWNERS}
    columns = (
        dict.fromkeys(key, str) | {each.name: each.type for each in (fields(row) if row else ())} | owner | columns
    )
    return [*map(column, columns, columns.values()), sa.PrimaryKeyConstraint(*key)]


def column(name: str, declared: Any) -> sa.Column[Any]:
    kind, *others = get_args(declared) if get_origin(declared) in (Union, UnionType) else [declared]
    kind, stored_as = get_args(kind) if get_origin(kind) is Annotated else (kind, None)
    if isinstance(stored_as, str):
        parent = sa.ForeignKey(stored_as, ondelete="CASCADE")
        return sa.Column(name, _TYPES[kind], parent, nullable=False, autoincrement=False)
    base = get_origin(kind) or kind
    stored_as = stored_as or (Holding(kind) if is_dataclass(kind) or base is tuple else _TYPES.get(base, _JSON))
    return sa.Column(name, stored_as, nullable=NoneType in others, autoincrement=False)


def _where_set(column: sa.Column[Any]) -> dict[str, Any]:
    return {"sqlite_where": column.is_not(None), "postgresql_where": column.is_not(None)}


meta = _table("meta", "key", value=str)

events = _table("events", "delivery", received_at=datetime, hint=Hint | None)
Index("events_pending", events.c.received_at, **_where_set(events.c.hint))

jobs = _table("jobs", "kind target", rows.Job)
Index("jobs_due", *jobs.c["not_before", "installation_id", "lane"])
Index("jobs_in_lane", *jobs.c["installation_id", "lane", "not_before", "target"])

holds = _table("holds", "installation_id lane", installation_id=int, until=datetime)

installations = _table("installations", "id", rows.Installation)

writes = _table("writes", "installation_id at", at=datetime)

repositories = _table("repositories", "id", rows.Repo)
Index(None, repositories.c.installation_id)

readings = _table("readings", "repository_id", rows.Reading)

pending_pulls = _table("pending_pulls", "repository_id node_id", merged_at=datetime)

gaps = _table("gaps", "repository_id item", error=Words, failures=Small, retry_at=datetime)

commits = _table(
    "commits",
    "repository_id sha",
    change_key=str,
    fingerprint=str,
    claimed_number=Small | None,
    landed_at=datetime,
    branch=str | None,
    via=str | None,
    shape=dict | None,
)
Index("commits_of_change", *commits.c["repository_id", "change_key"])

changes = _table(
    "changes",
    "repository_id key",
    number=Small | None,
    sha=str,
    branch=str | None,
    author=str | None,
    landed_at=datetime,
    updated_at=datetime | None,
    may_revert=bool,
    has_files=bool,
    details=dict,
    problem=str | None,
    changelog_lines=list | None,
    released_in=list | None,
    released_at=datetime | None,
    release_known=bool | None,
    analysis_version=str | None,
    analysis=bytes | None,
)
Index("changes_with_problems", changes.c.problem, **_where_set(changes.c.problem))
Index("changes_by_release", *changes.c["repository_id", "released_at"])
Index("changes_by_time", *changes.c["repository_id", "landed_at", "author"])
Index("changes_that_revert", *changes.c["repository_id", "may_revert", "landed_at"])

releases = _table(
    "releases",
    "repository_id tag",
    published_at=datetime,
    prerelease=bool,
    sha=str,
    notes=list | None,
    notes_read_at=datetime | None,
    guides=list | None,
    side_tag=bool | None,
)

ancestors = _table("ancestors", "repository_id sha", parents=list, time=int, originals=list, files=list | None)

participants = _table("participants", "repository_id change_key person", landed_at=datetime)
Index("participants_by_person", *participants.c["person", "landed_at"])
Index("participants_by_time", *participants.c["repository_id", "landed_at", "person"])

people = _table("people", "installation_id key", Person, erased=bool)
Index("people_by_name", *people.c["installation_id", "name"])

# It belongs to no installation, so that an erasure outlasts them all.
erased = _table("erased", "kind value", words=Small)

first_timers = _table("first_timers", "repository_id person", proven=bool)

changelogs = _table("changelogs", "repository_id month", span=str, entries=list)

posts = _table("posts", "key", rows.Post, reason=Words | None, contents=rows.Contents | None)
Index(None, posts.c.node_id)
Index("posts_by_period", *posts.c["installation_id", "period", "scope"])
Index("posts_by_subject", *posts.c["installation_id", "scope", "person", "repository_id"])

channel_deliveries = _table("channel_deliveries", "post channel", rows.Delivery)
Index("deliveries_by_channel", *channel_deliveries.c["installation_id", "channel", "state"])

found_texts = _table("found_texts", "repository_id thread reply_id", rows.FoundText)

replays = _table("replays", "repository_id thread", key=str, requests=list, listed=dict | None)

corrections = _table("corrections", "repository_id change_key digest field", value=object | None, at=datetime)

choices = _table("choices", "installation_id subject field", value=object | None, at=datetime)

requests = _table(
    "requests",
    "key",
    rows.Request,
    installation_id=InstallationId,
    thread=str,
    user_id=int,
    written_at=datetime,
    state=str,
)
Index(None, requests.c.thread)

replies = _table(
    "replies",
    "key",
    key=Annotated[str, "requests.key"],
    post=PostKey,
    text=Words | None,
    sources=list,
    attempted=bool,
    remote_id=str | None,
)
Index(None, replies.c.post)

editions = _table("editions", "installation_id key", rows.StoredEdition)

model_usage = _table("model_usage", "installation_id month", tokens=int)

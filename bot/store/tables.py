from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)


class Moment(TypeDecorator[datetime]):
    """An aware time, stored as UTC: SQLite keeps no zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# People's text goes in JSON columns, since PostgreSQL's text type refuses some characters.
Value = JSON(none_as_null=True)
metadata = MetaData()


def _of(parent: str, name: str, **options: Any) -> Column[int]:
    return Column(name, BigInteger, ForeignKey(f"{parent}.id", ondelete="CASCADE"), nullable=False, **options)


def _installation(**options: Any) -> Column[int]:
    return _of("installations", "installation_id", **options)


def _repository() -> Column[int]:
    return _of("repositories", "repository_id", primary_key=True)


meta = Table("meta", metadata, Column("key", Text, primary_key=True), Column("value", Text, nullable=False))

events = Table(
    "events",
    metadata,
    Column("delivery", Text, primary_key=True),
    Column("received_at", Moment, nullable=False),
    Column("hint", Value),
    Index(
        "events_pending",
        "received_at",
        sqlite_where=text("hint IS NOT NULL"),
        postgresql_where=text("hint IS NOT NULL"),
    ),
)

jobs = Table(
    "jobs",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("target", Text, primary_key=True),
    Column("installation_id", BigInteger, nullable=False),
    Column("lane", Text, nullable=False),
    Column("not_before", Moment, nullable=False),
    Column("version", Integer, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("error", Value),
    Column("delivery", Text),
    Index("jobs_due", "not_before", "installation_id", "lane"),
    Index("jobs_in_lane", "installation_id", "lane", "not_before", "target"),
)

installations = Table(
    "installations",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("account_id", BigInteger, nullable=False),
    Column("login", Text, nullable=False),
    Column("all_repositories", Boolean, nullable=False),
    Column("suspended", Boolean, nullable=False),
    Column("added_at", Moment, nullable=False),
    Column("surveyed_at", Moment),
    Column("config", Value),
    Column("valid_config", Value),
    Column("config_read_at", Moment),
    Column("config_visible", Boolean),
    Column("schedules", Value),
)

holds = Table(
    "holds",
    metadata,
    Column("installation_id", BigInteger, primary_key=True),
    Column("lane", Text, primary_key=True),
    Column("until", Moment, nullable=False),
)

writes = Table("writes", metadata, _installation(primary_key=True), Column("at", Moment, primary_key=True))

repositories = Table(
    "repositories",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    _installation(index=True),
    Column("node_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("visibility", Text, nullable=False),
    Column("archived", Boolean, nullable=False),
    Column("has_issues", Boolean, nullable=False),
    Column("has_discussions", Boolean, nullable=False),
    Column("pushed_at", Moment),
    Column("former_names", Value, nullable=False),
    Column("added_at", Moment, nullable=False),
    Column("config", Value),
    Column("schedules", Value),
    Column("wanted_since", Moment, nullable=False),
    Column("read_since", Moment),
    Column("read_pushed_at", Moment),
    Column("recheck_since", Moment),
    Column("checked_at", Moment),
    Column("searched_at", Moment),
)

readings = Table(
    "readings",
    metadata,
    _repository(),
    Column("default_branch", Text),
    Column("gitattributes", Value),
    Column("changelog_path", Text),
    Column("newest_update", Moment),
    Column("index_wanted_since", Moment),
    Column("indexed_since", Moment),
    Column("index_cursor", Text),
    Column("head", Text),
    Column("frontier", Value),
    Column("other_branches", Value),
    Column("mailmap", Text),
    Column("rules", Text),
    Column("codeowners", Value),
    Column("releases_listed_at", Moment),
    Column("advisories", Value),
    Column("advisories_due_at", Moment),
)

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
    Column("analysis", LargeBinary),
    Index(
        "changes_with_problems",
        "problem",
        sqlite_where=text("problem IS NOT NULL"),
        postgresql_where=text("problem IS NOT NULL"),
    ),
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
    Column("emails", Value, nullable=False),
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

posts = Table(
    "posts",
    metadata,
    Column("key", Text, primary_key=True),
    _installation(),
    Column("scope", Text, nullable=False),
    Column("repository_id", BigInteger),
    Column("person", Text),
    Column("period", Text),
    Column("period_kind", Text),
    Column("team", Text),
    Column("state", Text, nullable=False),
    Column("reason", Value),
    Column("asked_for", Boolean, nullable=False),
    Column("planned_at", Moment, nullable=False),
    Column("place_id", BigInteger),
    Column("medium", Text),
    Column("attempts", Integer, nullable=False),
    Column("node_id", Text, index=True),
    Column("number", Integer),
    Column("url", Text),
    Column("finished", Boolean, nullable=False),
    Column("fingerprint", Text),
    Column("sources", Value, nullable=False),
    Column("contents", Value),
    Column("detail", Value),
    Column("missing_since", Moment),
    Column("predates_upgrade", Boolean),
    Index("posts_by_period", "installation_id", "period", "scope"),
    Index("posts_by_subject", "installation_id", "scope", "person", "repository_id"),
)

channel_deliveries = Table(
    "channel_deliveries",
    metadata,
    Column("post", Text, ForeignKey("posts.key", ondelete="CASCADE"), primary_key=True),
    Column("channel", Text, primary_key=True),
    _installation(),
    Column("state", Text, nullable=False),
    Column("reason", Text),
    Column("error", Value),
    Column("failures", Integer, nullable=False),
    Column("not_before", Moment, nullable=False),
    Column("answered_at", Moment),
    Index("deliveries_by_channel", "installation_id", "channel", "state"),
)

found_texts = Table(
    "found_texts",
    metadata,
    _repository(),
    Column("thread", Text, primary_key=True),
    Column("reply_id", Text, primary_key=True),
    Column("number", Integer, nullable=False),
    Column("medium", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("sources", Value, nullable=False),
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
    Column("comment", Value, nullable=False),
    Column("written_at", Moment, nullable=False),
    Column("state", Text, nullable=False),
    Column("role", Text),
    Column("silent", Boolean, nullable=False),
    Column("contents_before", Value),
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

editions = Table(
    "editions",
    metadata,
    _installation(primary_key=True),
    Column("key", Text, primary_key=True),
    Column("text", Value),
    Column("sources", Value, nullable=False),
    Column("has_comments", Boolean, nullable=False),
    Column("write_anew", Boolean, nullable=False),
    Column("failure", Text),
    Column("failed_on", Text),
    Column("failing_since", Moment),
)

model_usage = Table(
    "model_usage",
    metadata,
    _installation(primary_key=True),
    Column("month", Text, primary_key=True),
    Column("tokens", BigInteger, nullable=False),
)

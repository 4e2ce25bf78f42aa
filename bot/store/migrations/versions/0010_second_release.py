"""Add releases, periods, teams, channels and analyses to the first release's schema."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0001"

# How each fixed sentence began.
_FIXED = {
    "Without a `digest.yml`, the first digest goes only to": "not_busiest",
    "No work by people that can be shown here": "quiet",
    "Its history is still being read.": "reading",
    "Someone has edited it by hand, so only `/digest": "edited",
    "It shows work that is now private, and cannot": "frozen",
    "The app is no longer installed on this repository.": "not_installed",
    "Digests are paused until `digest.yml` is fixed.": "invalid_config",
    "Updates are paused until a repository's `digest.yml` is fixed.": "invalid_member_config",
    "These digests are turned off in `digest.yml`.": "turned_off",
    "This contributor has opted out.": "opted_out",
    "This contributor's data has been erased.": "erased",
    "This contributor's account no longer exists.": "no_account",
    "This repository's work is private.": "private",
    "No repository that may be shown here takes part": "nothing_visible",
    "The repository is archived.": "archived",
    "The organisation's `digest.yml` names no hub.": "no_hub",
    "Contributor digests go to the hub.": "goes_to_hub",
    "The organisation's `digest.yml` no longer asks for drafts.": "no_drafts",
    "It waits for `/digest publish` on its draft.": "awaits_publish",
}


def upgrade() -> None:
    _add_gaps()
    _add_shapes_of_history()
    _add_reason_codes()
    _add_releases()
    _add_single_text()
    _add_periods_and_teams()
    _add("readings", codeowners=sa.JSON)
    _add_deliveries()
    _add_analyses()


def _add_gaps() -> None:
    """Note the pull requests and commits that GitHub did not give in full."""
    op.create_table(
        "gaps",
        _repository(),
        sa.Column("item", sa.Text(), primary_key=True),
        sa.Column("error", sa.JSON(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("retry_at", sa.DateTime(), nullable=False),
    )


def _add_shapes_of_history() -> None:
    """Record each commit's branch and its place in the history, and have every repository read again."""
    _add("commits", branch=sa.Text, via=sa.Text, shape=sa.JSON)
    _add("changes", problem=sa.Text)
    _add("readings", other_branches=sa.JSON, mailmap=sa.Text, rules=sa.Text, upgrading=sa.Boolean)
    op.execute(sa.table("readings", sa.column("upgrading")).update().values(upgrading=sa.true()))
    # Each then seems to have been pushed to, so the next survey has it synced.
    op.execute("UPDATE repositories SET read_pushed_at = NULL")


def _add_reason_codes() -> None:
    """Store why a post is not written as a code, and keep track of missing and forgotten posts."""
    _add("posts", detail=sa.JSON, missing_since=sa.DateTime)
    _add("repositories", searched_at=sa.DateTime)
    op.create_table(
        "found_texts",
        _repository(),
        sa.Column("thread", sa.Text(), primary_key=True),
        sa.Column("reply_id", sa.Text(), primary_key=True),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("medium", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("sources", sa.JSON(), nullable=False),
    )
    value = sa.JSON(none_as_null=True)
    posts = sa.table("posts", sa.column("key"), sa.column("reason", value), sa.column("detail", value))
    connection = op.get_bind()
    for row in connection.execute(sa.select(posts).where(posts.c.reason.is_not(None))).all():
        connection.execute(posts.update().where(posts.c.key == row.key).values(_coded(row.reason)))


def _coded(sentence: str) -> dict[str, str]:
    for start, code in _FIXED.items():
        if sentence.startswith(start):
            return {"reason": code}
    if "so digests cannot be posted there" in sentence:
        return {"reason": "unpostable", "detail": sentence}
    return {"reason": "refused" if sentence.startswith("GitHub refused") else "misconfigured", "detail": sentence}


def _repository() -> sa.Column[int]:
    home = sa.ForeignKey("repositories.id", ondelete="CASCADE")
    return sa.Column("repository_id", sa.BigInteger(), home, primary_key=True)


def _add_releases() -> None:
    """Give releases a table, with their commits and notes, and keep the ancestry that ties changes to them."""
    releases = op.create_table(
        "releases",
        _repository(),
        sa.Column("tag", sa.Text(), primary_key=True),
        sa.Column("published_at", sa.DateTime(), nullable=False),
        sa.Column("prerelease", sa.Boolean(), nullable=False),
        sa.Column("sha", sa.Text(), nullable=False),
        sa.Column("notes", sa.JSON()),
        sa.Column("notes_read_at", sa.DateTime()),
    )
    op.create_table(
        "ancestors",
        _repository(),
        sa.Column("sha", sa.Text(), primary_key=True),
        sa.Column("parents", sa.JSON(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("originals", sa.JSON(), nullable=False),
    )
    _add("changes", changelog_lines=sa.JSON, released_in=sa.JSON, released_at=sa.DateTime, release_known=sa.Boolean)
    op.create_index("changes_by_release", "changes", ["repository_id", "released_at"])

    readings = sa.table("readings", sa.column("repository_id"), sa.column("releases", sa.JSON()))
    for repo_id, listed in op.get_bind().execute(sa.select(readings)).all():
        rows = [
            {"repository_id": repo_id, "tag": tag, "published_at": _in_utc(time), "prerelease": prerelease, "sha": ""}
            for tag, time, prerelease in {each[0]: each for each in listed or ()}.values()
        ]
        op.bulk_insert(releases, rows)
    op.drop_column("readings", "releases")


def _in_utc(time: str) -> datetime:
    return datetime.fromisoformat(time).astimezone(UTC).replace(tzinfo=None)


def _add_single_text() -> None:
    """Keep the posts that exist in one text until they change: a comment that continues a list would be news."""
    _add("posts", single_text=sa.Boolean)
    posts = sa.table("posts", sa.column("single_text"), sa.column("place_id"))
    op.execute(posts.update().where(posts.c.place_id.is_not(None)).values(single_text=sa.true()))


def _add_periods_and_teams() -> None:
    """Let a post be of any period or of a team, and keep the progress of each schedule."""
    op.drop_index("posts_by_month", "posts")
    op.execute("ALTER TABLE posts RENAME COLUMN month TO period")
    op.create_index("posts_by_period", "posts", ["installation_id", "period", "scope"])
    _add("posts", period_kind=sa.Text, team=sa.Text)
    op.execute("UPDATE posts SET period_kind = 'month' WHERE period IS NOT NULL")
    connection = op.get_bind()
    for name in ("installations", "repositories"):
        op.add_column(name, sa.Column("schedules", sa.JSON()))
        table = sa.table(name, sa.column("planned_through"), sa.column("schedules", sa.JSON()))
        for month in filter(None, connection.scalars(sa.select(table.c.planned_through).distinct()).all()):
            progress = {"monthly": {"through": month}}
            connection.execute(table.update().where(table.c.planned_through == month).values(schedules=progress))
        op.drop_column(name, "planned_through")


def _add_deliveries() -> None:
    """Record each message to a channel, and which installations' digest.yml is older than this version."""
    op.create_table(
        "channel_deliveries",
        sa.Column("post", sa.Text(), sa.ForeignKey("posts.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("channel", sa.Text(), primary_key=True),
        sa.Column("installation_id", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("error", sa.JSON()),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("not_before", sa.DateTime(), nullable=False),
        sa.Column("answered_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["installation_id"], ["installations.id"], ondelete="CASCADE"),
    )
    op.create_index("deliveries_by_channel", "channel_deliveries", ["installation_id", "channel", "state"])
    _add("installations", config_predates_upgrade=sa.Boolean)
    op.execute("UPDATE installations SET config_predates_upgrade = TRUE")


def _add_analyses() -> None:
    _add("changes", analysis_version=sa.Text, analysis=sa.LargeBinary)
    noted = sa.text("problem IS NOT NULL")
    op.create_index("changes_with_problems", "changes", ["problem"], sqlite_where=noted, postgresql_where=noted)


def _add(table: str, **columns: type[sa.types.TypeEngine[Any]]) -> None:
    for name, kind in columns.items():
        op.add_column(table, sa.Column(name, kind()))

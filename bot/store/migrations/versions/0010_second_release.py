"""Add releases, periods, teams, channels and analyses to the first release's schema."""

from datetime import datetime

import sqlalchemy as sa
from alembic import op

from bot.store.migrations.steps import add, create
from bot.store.rows import InstallationId, PostKey, Small, Words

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
    create("gaps", "repository_id item", item=str, error=Words, failures=Small, retry_at=datetime)
    _add_shapes_of_history()
    _add_reason_codes()
    _add_releases()
    _add_periods_and_teams()
    _add_deliveries()
    add("changes", problem=str, analysis_version=str, analysis=bytes)
    noted = sa.text("problem IS NOT NULL")
    op.create_index("changes_with_problems", "changes", ["problem"], sqlite_where=noted, postgresql_where=noted)
    # The next release drops these two, and reads neither.
    add("posts", single_text=bool)
    add("readings", upgrading=bool)


def _add_shapes_of_history() -> None:
    """Record each commit's branch and its place in the history, and have every repository read again."""
    add("commits", branch=str, via=str, shape=dict)
    add("readings", other_branches=dict, mailmap=str, rules=str, codeowners=Words)
    # Each then seems to have been pushed to, so the next survey has it synced.
    op.execute("UPDATE repositories SET read_pushed_at = NULL")


def _add_reason_codes() -> None:
    """Store why a post is not written as a code, and keep track of missing and forgotten posts."""
    add("posts", detail=Words, missing_since=datetime)
    add("repositories", searched_at=datetime)
    key = "repository_id thread reply_id"
    create("found_texts", key, thread=str, reply_id=str, number=Small, medium=str, key=str, sources=list)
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


def _add_releases() -> None:
    """Give releases a table, with their commits and notes, and keep the ancestry that ties changes to them."""
    releases = create("releases", "repository_id tag", tag=str, published_at=datetime, prerelease=bool, sha=str)
    add("releases", notes=list, notes_read_at=datetime)
    create("ancestors", "repository_id sha", sha=str, parents=list, time=int, originals=list)
    add("changes", changelog_lines=list, released_in=list, released_at=datetime, release_known=bool)
    op.create_index("changes_by_release", "changes", ["repository_id", "released_at"])

    readings = sa.table("readings", sa.column("repository_id"), sa.column("releases", sa.JSON()))
    for repo_id, listed in op.get_bind().execute(sa.select(readings)).all():
        for tag, time, prerelease in {each[0]: each for each in listed or ()}.values():
            row = {"tag": tag, "published_at": datetime.fromisoformat(time), "prerelease": prerelease, "sha": ""}
            op.get_bind().execute(releases.insert().values(repository_id=repo_id, **row))
    op.drop_column("readings", "releases")


def _add_periods_and_teams() -> None:
    """Let a post be of any period or of a team, and keep the progress of each schedule."""
    op.drop_index("posts_by_month", "posts")
    op.execute("ALTER TABLE posts RENAME COLUMN month TO period")
    op.create_index("posts_by_period", "posts", ["installation_id", "period", "scope"])
    add("posts", period_kind=str, team=str)
    op.execute("UPDATE posts SET period_kind = 'month' WHERE period IS NOT NULL")
    connection = op.get_bind()
    for name in ("installations", "repositories"):
        add(name, schedules=dict)
        table = sa.table(name, sa.column("planned_through"), sa.column("schedules", sa.JSON()))
        for month in filter(None, connection.scalars(sa.select(table.c.planned_through).distinct()).all()):
            progress = {"monthly": {"through": month}}
            connection.execute(table.update().where(table.c.planned_through == month).values(schedules=progress))
        op.drop_column(name, "planned_through")


def _add_deliveries() -> None:
    """Record each message to a channel, and which installations' digest.yml is older than this version."""
    required = {"installation_id": InstallationId, "state": str, "failures": Small, "not_before": datetime}
    create("channel_deliveries", "post channel", post=PostKey, channel=str, **required)
    add("channel_deliveries", reason=str, error=Words, answered_at=datetime)
    op.create_index("deliveries_by_channel", "channel_deliveries", ["installation_id", "channel", "state"])
    add("installations", config_predates_upgrade=bool)
    op.execute("UPDATE installations SET config_predates_upgrade = TRUE")

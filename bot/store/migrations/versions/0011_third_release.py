"""Add the ledger, choices that outlast an installation, and the editor's texts."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from alembic import op

from bot.store.migrations.steps import add, create
from bot.store.rows import Small

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    add("readings", releases_listed_at=datetime, advisories=list, advisories_due_at=datetime)
    add("releases", guides=list, side_tag=bool)
    add("ancestors", files=list)

    create("erased", "kind value", kind=str, value=str, words=Small)
    op.execute("INSERT INTO erased SELECT DISTINCT 'key', key, 0 FROM people WHERE erased")
    create("replays", "repository_id thread", thread=str, key=str, requests=list, listed=dict | None)
    _sort_out_choices()

    op.drop_table("model_answers")  # no prompt of today could find one of these cached answers
    create("editions", "installation_id key", key=str, sources=list, has_comments=bool, write_anew=bool)
    add("editions", text=dict, failure=str, failed_on=str, failing_since=datetime)
    _hold_back_new_posts()


def _sort_out_choices() -> None:
    """A choice has the time of its comment, whose row says who wrote it and where."""
    connection = op.get_bind()
    schema = sa.MetaData()
    schema.reflect(connection, only=["requests", "posts", "repositories", "corrections", "choices"])
    requests, posts, places = (schema.tables[name] for name in ("requests", "posts", "repositories"))
    query = (
        sa.select(requests, posts.c.key.label("post"), posts.c.place_id, places.c.visibility)
        .join(posts, posts.c.node_id == requests.c.thread)
        .join(places, places.c.id == posts.c.place_id)
        .where(requests.c.role.is_not(None))
    )
    comments = {
        row.written_at + timedelta(microseconds=row.comment["id"] % 1_000_000): row for row in connection.execute(query)
    }
    for table in (schema.tables["corrections"], schema.tables["choices"]):
        for row in connection.execute(sa.select(table)).all():
            if not (comment := comments.get(row.at)) or row.field in ("subscribed", "opted_out"):
                continue
            this = [column == getattr(row, column.name) for column in table.primary_key]
            if comment.role != "writer" and (row.field, row.value) in (("kind", "security"), ("kind", "breaking")):
                connection.execute(table.delete().where(*this))
            elif comment.role != "writer":
                value = {"person": f"github:{comment.user_id}", "value": row.value}
                connection.execute(table.update().where(*this).values(field=f"outsider_{row.field}", value=value))
            elif _left_a_private_hub(row, comment):
                key = {column.name: getattr(row, column.name) for column in table.primary_key}
                key["digest"] = comment.post
                connection.execute(table.delete().filter_by(**key).where(table.c.at < row.at))
                if not connection.execute(sa.select(table).filter_by(**key)).first():
                    connection.execute(table.insert().values(key | {"value": row.value, "at": row.at}))
                connection.execute(table.delete().where(*this))


def _left_a_private_hub(row: sa.Row[tuple[object, ...]], comment: sa.Row[tuple[object, ...]]) -> bool:
    return bool(
        row.field in ("title", "reason")
        and row.value
        and not row.digest
        and comment.visibility != "public"
        and comment.place_id != row.repository_id
        and not comment.post.endswith("/draft")
    )


def _hold_back_new_posts() -> None:
    """An upgrade posts no digest that was passed over, no comment and no notice."""
    op.drop_column("posts", "single_text")
    op.drop_column("readings", "upgrading")
    add("posts", predates_upgrade=bool)
    op.execute(
        """UPDATE posts SET predates_upgrade = TRUE WHERE period IS NOT NULL
        AND (node_id IS NOT NULL OR CAST(reason AS TEXT) IN ('"quiet"', '"too_few"'))"""
    )
    # The first release gave no notice of a hub that may show nothing. A row for it, with the flag, keeps that so.
    op.execute(
        r"""INSERT INTO posts (key, installation_id, scope, repository_id, state, asked_for, planned_at, attempts,
            finished, sources, predates_upgrade)
        SELECT 'notice\:r' || r.id || '\:private-hub', i.id, 'notice', r.id, 'skipped', FALSE, i.added_at, 0,
            FALSE, '[]', TRUE
        FROM repositories r JOIN installations i ON i.id = r.installation_id
        WHERE i.config_predates_upgrade
        AND (lower(r.name) LIKE '%/.github' OR NOT EXISTS (
            SELECT 1 FROM repositories o WHERE o.installation_id = i.id AND lower(o.name) LIKE '%/.github'))
        ON CONFLICT DO NOTHING"""
    )
    op.drop_column("installations", "config_predates_upgrade")

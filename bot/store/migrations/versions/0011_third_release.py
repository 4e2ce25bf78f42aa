"""Add the ledger, choices that outlast an installation, and the editor's texts."""

from datetime import timedelta

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    _add_ledger()
    _add_lasting_choices()
    _add_editions()
    _hold_back_new_posts()


def _add_ledger() -> None:
    op.add_column("readings", sa.Column("releases_listed_at", sa.DateTime()))
    op.add_column("readings", sa.Column("advisories", sa.JSON()))
    op.add_column("readings", sa.Column("advisories_due_at", sa.DateTime()))
    op.add_column("releases", sa.Column("guides", sa.JSON()))
    op.add_column("releases", sa.Column("side_tag", sa.Boolean()))
    op.add_column("ancestors", sa.Column("files", sa.JSON()))


def _add_lasting_choices() -> None:
    op.create_table(
        "erased",
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("value", sa.Text(), primary_key=True),
        sa.Column("words", sa.Integer(), nullable=False),
    )
    op.execute("INSERT INTO erased SELECT DISTINCT 'key', key, 0 FROM people WHERE erased")
    op.create_table(
        "replays",
        sa.Column(
            "repository_id", sa.BigInteger(), sa.ForeignKey("repositories.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("requests", sa.JSON(), nullable=False),
        sa.Column("listed", sa.JSON()),
        sa.PrimaryKeyConstraint("repository_id", "thread"),
    )
    _sort_out_choices()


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
                key = {column.name: getattr(row, column.name) for column in table.primary_key} | {
                    "digest": comment.post
                }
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


def _add_editions() -> None:
    """Cached answers go, since no prompt of today could find one."""
    op.drop_table("model_answers")
    installation = sa.ForeignKey("installations.id", ondelete="CASCADE")
    op.create_table(
        "editions",
        sa.Column("installation_id", sa.BigInteger(), installation, primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("text", sa.JSON()),
        sa.Column("sources", sa.JSON(), nullable=False),
        sa.Column("has_comments", sa.Boolean(), nullable=False),
        sa.Column("write_anew", sa.Boolean(), nullable=False),
        sa.Column("failure", sa.Text()),
        sa.Column("failed_on", sa.Text()),
        sa.Column("failing_since", sa.DateTime()),
    )


def _hold_back_new_posts() -> None:
    """An upgrade posts no digest that was passed over, no comment and no notice."""
    op.drop_column("posts", "single_text")
    op.drop_column("readings", "upgrading")
    op.add_column("posts", sa.Column("predates_upgrade", sa.Boolean()))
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

"""Keep erasures beyond an installation, queue commands found on GitHub, and tell outsiders' corrections apart."""

from datetime import timedelta

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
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

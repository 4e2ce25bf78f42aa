"""Keep what tells which releases hold a change, and which advisories are published."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("readings", sa.Column("releases_listed_at", sa.DateTime()))
    op.add_column("readings", sa.Column("advisories", sa.JSON()))
    op.add_column("readings", sa.Column("advisories_due_at", sa.DateTime()))
    op.add_column("releases", sa.Column("guides", sa.JSON()))
    op.add_column("releases", sa.Column("side_tag", sa.Boolean()))
    op.add_column("ancestors", sa.Column("files", sa.JSON()))

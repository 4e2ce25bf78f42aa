"""Keep what the editor wrote of each digest. Cached answers go, since no prompt of today could find one."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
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

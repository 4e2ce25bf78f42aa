"""Keep each change's analysis beside it."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("changes", sa.Column("analysis_version", sa.Text()))
    op.add_column("changes", sa.Column("analysis", sa.LargeBinary()))
    noted = sa.text("problem IS NOT NULL")
    op.create_index("changes_with_problems", "changes", ["problem"], sqlite_where=noted, postgresql_where=noted)

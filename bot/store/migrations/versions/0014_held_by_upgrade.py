"""One flag keeps an upgrade from posting anything new: no digest that was passed over, no comment and no notice."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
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

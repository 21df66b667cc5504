"""A tenant for the rows that have no parent to give them one."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    op.add_column("flow_evidence", sa.Column("tenant", sa.Text(), nullable=True))
    op.add_column("run_proposals", sa.Column("tenant", sa.Text(), nullable=True))

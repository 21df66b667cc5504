"""Signals, trips and acknowledgements."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.add_column("alerts", sa.Column("about", sa.Text(), nullable=True))
    op.add_column("alerts", sa.Column("may_trip", sa.Boolean(), nullable=True))
    op.add_column("alerts", sa.Column("acknowledged_at", sa.BigInteger(), nullable=True))
    op.add_column("alerts", sa.Column("acknowledged_by", sa.Text(), nullable=True))
    op.create_index(op.f("ix_alerts_may_trip"), "alerts", ["may_trip"], unique=False)
    op.create_table(
        "signal_bookmarks",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", name=op.f("pk_signal_bookmarks")),
    )
    # What happened before the upgrade must not raise alerts now.
    op.execute("INSERT INTO signal_bookmarks (tenant, seq) SELECT tenant, seq FROM audit_heads")
    op.create_table(
        "signal_tallies",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "name", name=op.f("pk_signal_tallies")),
    )
    op.create_index(op.f("ix_signal_tallies_expires_at"), "signal_tallies", ["expires_at"], unique=False)

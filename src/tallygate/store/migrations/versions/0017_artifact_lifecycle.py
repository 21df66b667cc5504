"""Artifact lifecycle."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("artifacts", sa.Column("dossier", sa.Text(), nullable=True))
    op.add_column("artifacts", sa.Column("canary", sa.Text(), nullable=True))
    op.add_column("artifacts", sa.Column("uses", sa.BigInteger(), server_default="0", nullable=False))
    op.add_column("artifacts", sa.Column("errors", sa.BigInteger(), server_default="0", nullable=False))
    op.add_column("artifacts", sa.Column("drift", sa.Text(), nullable=True))
    op.add_column("artifacts", sa.Column("held", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("artifacts", sa.Column("due_at", sa.BigInteger(), nullable=True))
    op.add_column("artifacts", sa.Column("ended_by", sa.Text(), nullable=True))
    op.create_index(op.f("ix_artifacts_due_at"), "artifacts", ["due_at"], unique=False)
    op.create_table(
        "declarations",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "kind", "name", name=op.f("pk_declarations")),
    )

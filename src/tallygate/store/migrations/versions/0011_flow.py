"""Flow."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "flow_evidence",
        sa.Column("task", sa.BigInteger(), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.Column("grade", sa.SmallInteger(), nullable=False),
        sa.Column("kinds", sa.SmallInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("task", "value", "grade", "kinds", "until", name=op.f("pk_flow_evidence")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "flow_tasks",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("root", sa.Text(), nullable=False),
        sa.Column("labels", sa.Text(), nullable=False),
        sa.Column("held", sa.Integer(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "run", name=op.f("pk_flow_tasks")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_flow_tasks_expires_at"), "flow_tasks", ["expires_at"], unique=False)

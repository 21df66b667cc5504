"""Hosted runs."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "hosted_events",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("payload", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run", "number", name=op.f("pk_hosted_events")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "hosted_runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=True),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("kept_until", sa.BigInteger(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("worker", sa.Text(), nullable=True),
        sa.Column("due_at", sa.BigInteger(), nullable=True),
        sa.Column("awaited", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_hosted_runs")),
    )
    op.create_index(
        "ix_hosted_runs_awaited",
        "hosted_runs",
        ["awaited"],
        unique=False,
        sqlite_where=sa.text("awaited IS NOT NULL"),
        postgresql_where=sa.text("awaited IS NOT NULL"),
    )
    op.create_index(
        "ix_hosted_runs_due_at",
        "hosted_runs",
        ["tenant", "due_at"],
        unique=False,
        sqlite_where=sa.text("due_at IS NOT NULL"),
        postgresql_where=sa.text("due_at IS NOT NULL"),
    )
    op.create_index(op.f("ix_hosted_runs_kept_until"), "hosted_runs", ["kept_until"], unique=False)
    op.create_index(op.f("ix_hosted_runs_tenant_person"), "hosted_runs", ["tenant", "person"], unique=False)
    op.create_index(
        "ix_hosted_runs_worker",
        "hosted_runs",
        ["worker"],
        unique=False,
        sqlite_where=sa.text("worker IS NOT NULL"),
        postgresql_where=sa.text("worker IS NOT NULL"),
    )

"""Remote agents, and A2A tasks."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "remote_agents",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("in_config", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "name", name=op.f("pk_remote_agents")),
    )
    op.create_table(
        "a2a_tasks",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=True),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("context", sa.Text(), nullable=False),
        sa.Column("their_task", sa.Text(), nullable=False),
        sa.Column("their_context", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("kept_until", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_a2a_tasks")),
    )
    op.create_index(op.f("ix_a2a_tasks_context"), "a2a_tasks", ["context"], unique=False)
    op.create_index(op.f("ix_a2a_tasks_kept_until"), "a2a_tasks", ["kept_until"], unique=False)
    op.create_index(
        op.f("ix_a2a_tasks_tenant_owner_agent_updated_at"),
        "a2a_tasks",
        ["tenant", "owner", "agent", "updated_at"],
        unique=False,
    )
    op.create_table(
        "a2a_listeners",
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("payload", sa.Text(), nullable=False),
        sa.Column("polled", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("task", "name", name=op.f("pk_a2a_listeners")),
    )
    op.create_index(op.f("ix_a2a_listeners_polled"), "a2a_listeners", ["polled"], unique=False)
    op.create_table(
        "a2a_notices",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("listener", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_a2a_notices")),
    )
    op.create_index(op.f("ix_a2a_notices_due_at"), "a2a_notices", ["due_at"], unique=False)
    op.create_index(op.f("ix_a2a_notices_task"), "a2a_notices", ["task"], unique=False)
    op.create_table(
        "a2a_receipts",
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("task", "digest", name=op.f("pk_a2a_receipts")),
    )

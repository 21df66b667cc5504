"""Memory."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "memory_choices",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("choice", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "person", name=op.f("pk_memory_choices")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "memory_notes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=True),
        sa.Column("shared", sa.Boolean(), nullable=False),
        sa.Column("personal", sa.Boolean(), nullable=False),
        sa.Column("tainted", sa.Boolean(), nullable=False),
        sa.Column("awaits", sa.Text(), nullable=True),
        sa.Column("consent", sa.Text(), nullable=True),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("payload", sa.Text(), nullable=False),
        sa.Column("words", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_memory_notes")),
    )
    op.create_index(op.f("ix_memory_notes_expires_at"), "memory_notes", ["expires_at"], unique=False)
    for columns in (
        ["tenant", "id"],
        ["tenant", "namespace", "awaits", "id", "expires_at"],
        *(["tenant", name, "id"] for name in ("digest", "topic", "person", "run")),
    ):
        op.create_index(op.f(f"ix_memory_notes_{'_'.join(columns)}"), "memory_notes", columns, unique=False)
    op.create_table(
        "memory_terms",
        sa.Column("term", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("term", "id", name=op.f("pk_memory_terms")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_memory_terms_id"), "memory_terms", ["id"], unique=False)

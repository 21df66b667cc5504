"""Excerpts."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "excerpts",
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("place", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("payload", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("holder", "number", "place", "origin", name=op.f("pk_excerpts")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_excerpts_origin"), "excerpts", ["origin"], unique=False)

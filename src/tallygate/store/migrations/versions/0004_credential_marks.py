"""Add the credential broker's short-lived marks."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "credential_marks",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "name", name=op.f("pk_credential_marks")),
    )
    op.create_index(op.f("ix_credential_marks_expires_at"), "credential_marks", ["expires_at"], unique=False)

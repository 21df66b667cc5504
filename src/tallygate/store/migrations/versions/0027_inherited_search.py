"""Whether a stored response hands a web search tool on to the next turn."""

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    op.add_column("provider_objects", sa.Column("hands_on_search", sa.Boolean(), nullable=True))

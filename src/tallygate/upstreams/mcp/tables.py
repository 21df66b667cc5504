from sqlalchemy import BigInteger, Column, LargeBinary, Table, Text

from tallygate.store import metadata

notes = Table(
    "mcp_notes",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
    Column("expires_at", BigInteger, nullable=False, index=True),
)

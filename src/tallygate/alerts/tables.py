from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text, UniqueConstraint

from tallygate.store import metadata

alerts = Table(
    "alerts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("occasion", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    # Null once it is delivered or given up on.
    Column("due_at", BigInteger, index=True),
    UniqueConstraint("tenant", "kind", "occasion"),
    Index(None, "tenant", "id"),
)

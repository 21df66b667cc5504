from sqlalchemy import BigInteger, Column, Index, Table, Text

from tallygate.store import metadata

#: Facts that end by themselves: a renewal under way, a revoked token, the life of a sealed value.
marks = Table(
    "credential_marks",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("expires_at", BigInteger, nullable=False),
    Index(None, "expires_at"),
)

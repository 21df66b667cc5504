from sqlalchemy import BigInteger, Boolean, Column, Index, LargeBinary, Table, Text

from tallygate.store import metadata

#: A tenant is never deleted, so that its name and its record cannot pass to another team.
tenants = Table(
    "tenants",
    metadata,
    Column("name", Text, primary_key=True),
    Column("settings", Text, nullable=False),
    Column("in_config", Boolean, nullable=False),
    Column("active", Boolean, nullable=False),
    Column("created_at", BigInteger, nullable=False),
)

keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("grant", Text, nullable=False),
    Column("hash", LargeBinary, nullable=False, unique=True),
    Column("previous_hash", LargeBinary, unique=True),
    Column("previous_until", BigInteger),
    Column("created_at", BigInteger, nullable=False),
    Column("expires_at", BigInteger),
    Column("revoked_at", BigInteger),
    Index(None, "tenant", "id"),
)

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text

from tallygate.store import metadata

incidents = Table(
    "incidents",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("stage", Text, nullable=False),
    # JSON: what it is about, and the switches that it holds.
    Column("subject", Text, nullable=False),
    Column("switches", Text, nullable=False),
    Index(None, "tenant", "id"),
)

entries = Table(
    "incident_entries",
    metadata,
    Column("incident", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("tenant", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("step", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("detail", Text, nullable=False),
)

#: A case holds a user's data, so it is a payload, and is erased with that user.
cases = Table(
    "incident_cases",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("run", Text, primary_key=True),
    Column("incident", Text, nullable=False),
    Column("payload", Text, nullable=False),
    # When a replay first failed.
    Column("red_at", BigInteger),
)

#: The last checkpoint of each chain that each destination has taken.
exports = Table(
    "checkpoint_exports",
    metadata,
    Column("tenant", Text, primary_key=True),
    # A keyed hash of its address.
    Column("destination", Text, primary_key=True),
    Column("seq", BigInteger, nullable=False),
    Column("time", BigInteger, nullable=False),
)

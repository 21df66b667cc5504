from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text, UniqueConstraint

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
    # JSON: by kind of switch, what it is about.
    Column("about", Text),
    # Null once it has been held against its tenant's trips.
    Column("may_trip", Boolean, index=True),
    Column("acknowledged_at", BigInteger),
    Column("acknowledged_by", Text),
    UniqueConstraint("tenant", "kind", "occasion"),
    Index(None, "tenant", "id"),
)

#: How far each tenant's audit chain has been read for signals.
bookmarks = Table(
    "signal_bookmarks",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("seq", BigInteger, nullable=False),
)

#: They hold nothing that the audit record does not.
tallies = Table(
    "signal_tallies",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("content", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False, index=True),
)

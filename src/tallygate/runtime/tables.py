from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text, text

from tallygate.store import metadata


def _where_set(name: str, *columns: str) -> Index:
    """Most runs are at rest, and so are in none of these."""
    condition = text(f"{name} IS NOT NULL")
    return Index(f"ix_hosted_runs_{name}", *columns, sqlite_where=condition, postgresql_where=condition)


hosted = Table(
    "hosted_runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    # A keyed hash, as in the audit record.
    Column("person", Text),
    Column("agent", Text, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("kept_until", BigInteger, nullable=False, index=True),
    Column("status", Text, nullable=False),
    # The number of its latest event.
    Column("length", Integer, nullable=False),
    # Only this worker may add what the agent does.
    Column("worker", Text),
    # Set while it needs a worker and has none.
    Column("due_at", BigInteger),
    # The approval or the operation that it waits for.
    Column("awaited", Text),
    Index(None, "tenant", "person"),
    _where_set("worker", "worker"),
    _where_set("due_at", "tenant", "due_at"),
    _where_set("awaited", "awaited"),
)

events = Table(
    "hosted_events",
    metadata,
    Column("run", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("time", BigInteger, nullable=False),
    Column("payload", Text, nullable=False),
    sqlite_with_rowid=False,
)

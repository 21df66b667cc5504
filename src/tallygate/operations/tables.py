from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text, text

from tallygate.store import metadata


def _index_where_set(column: str) -> Index:
    is_set = text(f"{column} IS NOT NULL")
    return Index(None, column, sqlite_where=is_set, postgresql_where=is_set)


operations = Table(
    "operations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("tool", Text, nullable=False),
    # The user's fingerprint, or the key where there is no user.
    Column("requester", Text, nullable=False),
    Column("credential", Text, nullable=False),
    Column("run", Text),
    Column("arguments", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("since", BigInteger, nullable=False),
    # Set only while a worker is sending it.
    Column("worker", Text),
    # When to look at it next, while it is open.
    Column("due_at", BigInteger),
    Column("attempts", Integer, nullable=False),
    # Ids of payloads.
    Column("request", Text, nullable=False),
    Column("result", Text),
    _index_where_set("worker"),
    _index_where_set("due_at"),
    Index(None, "tenant", "state", "id"),
    sqlite_with_rowid=False,
)

claims = Table(
    "operation_claims",
    metadata,
    Column("operation", Text, primary_key=True),
    # A letter for its kind, then a hash keyed to the tenant.
    Column("name", Text, primary_key=True, index=True),
    sqlite_with_rowid=False,
)

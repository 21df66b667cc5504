from sqlalchemy import BigInteger, Column, Index, LargeBinary, Table, Text, text

from tallygate.store import metadata
from tallygate.store.documents import document_table

_CHILDREN = text("parent IS NOT NULL")

runs = Table(
    "runs",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    # A keyed hash, as in the audit record.
    Column("person", Text),
    Column("terms", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
    Column("parent", Text),
    Column("key_hash", LargeBinary),
    Column("ttl", BigInteger),
    Column("alive_until", BigInteger),
    Column("ended_at", BigInteger),
    Index(None, "tenant", "created_at", "id"),
    Index(None, "tenant", "parent", sqlite_where=_CHILDREN, postgresql_where=_CHILDREN),
    sqlite_with_rowid=False,
)

#: Which run's model reply proposed a tool call. `run` is null where several runs used the same call id.
proposals = Table(
    "run_proposals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run", Text),
    Column("expires_at", BigInteger, nullable=False, index=True),
    Column("tenant", Text),
    sqlite_with_rowid=False,
)

meters = document_table("run_meters")

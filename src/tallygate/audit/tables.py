from sqlalchemy import BigInteger, Column, Index, LargeBinary, Table, Text, text

from tallygate.store import metadata

#: The newest event of each chain.
heads = Table(
    "audit_heads",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("seq", BigInteger, nullable=False),
    Column("hash", LargeBinary, nullable=False),
)

#: `body` is the event. The other columns repeat parts of it for look-up, and the verifier compares them.
events = Table(
    "audit_events",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True, autoincrement=False),
    Column("run", Text),
    Column("body", Text, nullable=False),
    Column("hash", LargeBinary, nullable=False),
    Index(
        None,
        "tenant",
        "run",
        "seq",
        sqlite_where=text("run IS NOT NULL"),
        postgresql_where=text("run IS NOT NULL"),
    ),
    sqlite_with_rowid=False,
)

"""The one schema. Each package adds its own tables to `metadata`, in its `tables.py`."""

from sqlalchemy import BigInteger, Column, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)

revisions = Table(
    "revisions",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("number", BigInteger, nullable=False),
)

#: Facts about the whole deployment, such as its currency.
settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

#: Everything encrypted under the master key is in this one table, so a rotation misses nothing.
sealed = Table(
    "sealed",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

#: Every tool call adds a row, so there is no second index: the ids sort by expiry.
payloads = Table(
    "payloads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("person", Text),
    Column("expires_at", BigInteger, nullable=False),
    Column("box", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

#: A worker with work in progress writes the time here, which shows the others that it is alive.
heartbeats = Table(
    "heartbeats",
    metadata,
    Column("id", Text, primary_key=True),
    Column("beat", BigInteger, nullable=False),
)

#: A payload that copies text from `origin`, a document or a note. Its place is in entry `number` of `holder`.
excerpts = Table(
    "excerpts",
    metadata,
    Column("holder", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("place", Integer, primary_key=True, autoincrement=False),
    # Empty until it is known.
    Column("origin", Text, primary_key=True, index=True),
    Column("tenant", Text, nullable=False),
    # Null once the origin is deleted.
    Column("payload", Text),
    sqlite_with_rowid=False,
)

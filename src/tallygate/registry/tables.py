from sqlalchemy import BigInteger, Boolean, Column, Table, Text

from tallygate.store import metadata

#: A server's settings hold secrets, so they are in the vault and not here.
servers = Table(
    "servers",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("in_config", Boolean, nullable=False),
    Column("origin", Text, nullable=False),
    # New whenever anything about the server changes, so that a worker reloads only that one.
    Column("revision", Text, nullable=False),
    # JSON: the digest of each definition as it was last read, or null before the first reading.
    Column("seen", Text),
    # JSON: the differences from the pins that are already on record.
    Column("noted", Text, nullable=False),
)

artifacts = Table(
    "artifacts",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("version", BigInteger, primary_key=True, autoincrement=False),
    Column("digest", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("state", Text, nullable=False),
    # Who was shown it, or who approved it.
    Column("reviewer", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
)

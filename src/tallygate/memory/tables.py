from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from tallygate.store import metadata

#: No column holds a caller's text. That is in the payload.
notes = Table(
    "memory_notes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    # Keyed hashes.
    Column("namespace", Text, nullable=False),
    Column("person", Text),
    Column("digest", Text, nullable=False),
    Column("topic", Text),
    Column("shared", Boolean, nullable=False),
    Column("personal", Boolean, nullable=False),
    Column("tainted", Boolean, nullable=False),
    # Whom a held candidate waits for. Null once it is committed.
    Column("awaits", Text),
    Column("consent", Text),
    Column("run", Text),
    Column("payload", Text, nullable=False),
    Column("words", BigInteger, nullable=False),
    Column("expires_at", BigInteger, nullable=False, index=True),
    Index(None, "tenant", "id"),
    Index(None, "tenant", "namespace", "awaits", "id", "expires_at"),
    *(Index(None, "tenant", name, "id") for name in ("digest", "topic", "person", "run")),
)

#: `term` is a keyed hash: of a namespace and a word, or of a source.
terms = Table(
    "memory_terms",
    metadata,
    Column("term", BigInteger, primary_key=True),
    # The note's.
    Column("id", Text, primary_key=True, index=True),
    Column("expires_at", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

choices = Table(
    "memory_choices",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("choice", Text, nullable=False),
    sqlite_with_rowid=False,
)

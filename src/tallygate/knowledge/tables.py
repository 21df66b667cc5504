from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
)

from tallygate.store import metadata

#: The full-text index. Each database has its own kind, which the migration makes under names that start so.
FULL_TEXT = "knowledge_words"

documents = Table(
    "knowledge_documents",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("source", Text, nullable=False),
    # Empty for a document that is not one user's own.
    Column("owner", Text, nullable=False),
    Column("users", JSON(none_as_null=True)),
    Column("agents", JSON(none_as_null=True)),
    Column("data_class", Text, nullable=False),
    Column("latest", Integer, nullable=False),
    Column("published", Text),
    UniqueConstraint("tenant", "source", "owner"),
    Index(None, "tenant", "id"),
)

#: A version's id is `DOCUMENT.NUMBER`.
versions = Table(
    "knowledge_versions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("document", Text, nullable=False, index=True),
    Column("number", Integer, nullable=False),
    Column("title", Text, nullable=False),
    Column("format", Text, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("signed", Boolean, nullable=False),
    Column("passages", Integer, nullable=False),
    Column("effective_from", BigInteger, nullable=False),
    Column("effective_until", BigInteger, nullable=False),
    Column("embedded_with", Text),
    Column("added_at", BigInteger, nullable=False),
    Column("added_by", Text, nullable=False),
    Column("approved", Boolean, nullable=False),
    Column("findings", JSON, nullable=False),
    Index(None, "tenant", "passages"),
)

#: A version's passages, in order, are its whole text.
passages = Table(
    "knowledge_passages",
    metadata,
    # Counted across tenants, so it is never shown. Callers know a passage as `VERSION.POSITION`.
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("version", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("start", Integer, nullable=False),
    Column("page", Integer),
    # The next five repeat who may read it and when, so that the index filters. `tags` is set while published.
    Column("tags", Text),
    Column("agents", Text),
    Column("secrecy", SmallInteger),
    Column("effective_from", BigInteger),
    Column("effective_until", BigInteger),
    Column("terms", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("vector", LargeBinary),
    UniqueConstraint("version", "position"),
)

snapshots = Table(
    "knowledge_snapshots",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False, index=True),
    Column("note", Text, nullable=False),
    Column("taken_at", BigInteger, nullable=False),
)

members = Table(
    "knowledge_snapshot_members",
    metadata,
    Column("snapshot", Text, primary_key=True),
    Column("document", Text, primary_key=True, index=True),
    Column("version", Text, nullable=False),
)

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text

from tallygate.store import metadata

#: No column holds a caller's text. That is in the payload.
approvals = Table(
    "approvals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    # Keyed hashes: of all that it is bound to, of its tool and resource, and of whose cap it counts against.
    Column("binding", Text, nullable=False),
    Column("matter", Text, nullable=False),
    Column("asker", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("quorum", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("requester", Text, nullable=False),
    Column("person", Text),
    Column("actor", Text, nullable=False),
    Column("run", Text),
    Column("tool", Text, nullable=False),
    Column("payload", Text, nullable=False),
    Column("earlier", Text),
    Column("answers", Text, nullable=False),
    Column("operation", Text),
    Column("created_at", BigInteger, nullable=False),
    # For a rejected request, when the rejection stops standing.
    Column("expires_at", BigInteger, nullable=False),
    Column("kept_until", BigInteger, nullable=False, index=True),
    Index(None, "tenant", "binding", "id"),
    Index(None, "tenant", "matter", "id"),
    Index(None, "tenant", "status", "id"),
    Index(None, "status", "expires_at"),
)

#: One event of one request, on its way to one webhook.
notices = Table(
    "approval_notices",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("approval", Text, nullable=False, index=True),
    Column("event", Text, nullable=False),
    # A keyed hash of its address.
    Column("webhook", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", BigInteger, index=True),
)

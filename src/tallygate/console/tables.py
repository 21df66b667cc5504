from sqlalchemy import BigInteger, Boolean, Column, Table, Text

from tallygate.store import metadata

sessions = Table(
    "console_sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False, index=True),
    # A keyed hash of the token in the link or the cookie.
    Column("digest", Text, nullable=False, unique=True),
    Column("is_link", Boolean, nullable=False),
    Column("person", Text),
    Column("credential", Text, nullable=False),
    # Only the token opens it.
    Column("box", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)

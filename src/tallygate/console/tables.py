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

#: Sums of usage rows and refusals. `period` is when the hour or the month began.
totals = Table(
    "console_totals",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("measure", Text, primary_key=True),
    Column("period", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("cost", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

#: The last usage row and audit event that a tenant's totals include.
marks = Table(
    "console_marks",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("call", Text, nullable=False),
    Column("seq", BigInteger, nullable=False),
)

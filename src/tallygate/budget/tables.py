from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text, text

from tallygate.store import metadata
from tallygate.store.documents import document_table

#: One row holds all that a check needs, so a check costs the same however long the history is.
accounts = document_table("accounts")

holds = Table(
    "holds",
    metadata,
    Column("id", Text, primary_key=True),
    Column("worker", Text, nullable=False),
    Column("amount", BigInteger, nullable=False),
    # What it takes to write the usage row if the worker dies.
    Column("call", Text, nullable=False),
    sqlite_with_rowid=False,
)

usage = Table(
    "usage",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("key", Text),
    Column("user", Text),
    Column("agent", Text),
    Column("run", Text),
    Column("feature", Text),
    Column("api", Text, nullable=False),
    Column("route", Text, nullable=False),
    Column("provider", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("cache_read_tokens", BigInteger, nullable=False),
    Column("cache_write_tokens", BigInteger, nullable=False),
    Column("cache_write_long_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("reasoning_tokens", BigInteger, nullable=False),
    Column("web_searches", BigInteger, nullable=False),
    Column("cost", BigInteger, nullable=False),
    Column("estimated", Boolean, nullable=False),
    Column("latency_ms", BigInteger, nullable=False),
    Column("status", Text, nullable=False),
    Column("http_status", Integer),
    Index(
        None, "tenant", "run", sqlite_where=text("run IS NOT NULL"), postgresql_where=text("run IS NOT NULL")
    ),
    sqlite_with_rowid=False,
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

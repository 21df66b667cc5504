from sqlalchemy import BigInteger, Column, Integer, SmallInteger, Table, Text

from tallygate.store import metadata

#: One row for each run that has been met. A child's row only leads to its task's.
tasks = Table(
    "flow_tasks",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("run", Text, primary_key=True),
    Column("root", Text, nullable=False),
    Column("labels", Text, nullable=False),
    # How many rows of evidence it has.
    Column("held", Integer, nullable=False),
    Column("expires_at", BigInteger, nullable=False, index=True),
    sqlite_with_rowid=False,
)

#: `task` and `value` are hashes under the tenant's key.
evidence = Table(
    "flow_evidence",
    metadata,
    Column("task", BigInteger, primary_key=True),
    Column("value", BigInteger, primary_key=True),
    Column("grade", SmallInteger, primary_key=True),
    Column("kinds", SmallInteger, primary_key=True),
    Column("until", BigInteger, primary_key=True),
    Column("source", Text, nullable=False),
    Column("tenant", Text),
    sqlite_with_rowid=False,
)

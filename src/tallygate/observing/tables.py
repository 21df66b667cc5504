from sqlalchemy import BigInteger, Column, Table, Text

from tallygate.store import metadata

#: Each tenant's latest window. The audit record has the earlier ones.
windows = Table(
    "observe_windows",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("since", BigInteger, nullable=False),
    Column("until", BigInteger, nullable=False),
    Column("reason", Text, nullable=False),
)

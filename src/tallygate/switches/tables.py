from sqlalchemy import BigInteger, Boolean, Column, Table, Text

from tallygate.store import metadata

switches = Table(
    "switches",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("target", Text, primary_key=True),
    Column("by_operator", Boolean, primary_key=True),
    Column("reason", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
)

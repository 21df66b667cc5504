from sqlalchemy import BigInteger, Column, Table, Text

from tallygate.store import metadata

#: Rows are only added. A tenant's highest `number` is in force.
policies = Table(
    "policies",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("version", Text, nullable=False),
    Column("file", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("tests", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
)

from sqlalchemy import BigInteger, Boolean, Column, Integer, Table, Text

from tallygate.store import metadata

#: What providers keep behind a key that all tenants share, and whose each thing is.
provider_objects = Table(
    "provider_objects",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("tenant", Text, primary_key=True),
    Column("route", Text, nullable=False),
    Column("provider", Text, nullable=False),
    # What it adds to the prompt of a request that refers to it.
    Column("tokens", BigInteger, nullable=False),
    Column("time", BigInteger, nullable=False),
    # A request that continues from it can search the web without declaring the tool.
    Column("hands_on_search", Boolean),
    sqlite_with_rowid=False,
)

#: The models that each deployment of a route has answered as. Number 0 is the pin.
model_answers = Table(
    "model_answers",
    metadata,
    Column("route", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("answer", Text, nullable=False),
    sqlite_with_rowid=False,
)

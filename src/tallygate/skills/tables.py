from sqlalchemy import Column, LargeBinary, Table, Text

from tallygate.store import metadata

#: The versions of a skill share what did not change. Their paths are in the registry's record.
skill_files = Table(
    "skill_files",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("skill", Text, primary_key=True),
    Column("sha256", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

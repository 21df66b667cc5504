from sqlalchemy import BigInteger, Boolean, Column, Table, Text, false

from tallygate.store import metadata

#: A server's settings hold secrets, so they are in the vault and not here.
servers = Table(
    "servers",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("in_config", Boolean, nullable=False),
    Column("origin", Text, nullable=False),
    # New whenever anything about the server changes, so that a worker reloads only that one.
    Column("revision", Text, nullable=False),
    # JSON: the digest of each definition as it was last read, or null before the first reading.
    Column("seen", Text),
    # JSON: the differences from the pins that are already on record.
    Column("noted", Text, nullable=False),
)

artifacts = Table(
    "artifacts",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("version", BigInteger, primary_key=True, autoincrement=False),
    Column("digest", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("state", Text, nullable=False),
    # Who was shown it, or who approved it.
    Column("reviewer", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    # JSON: what the stages of its review found.
    Column("dossier", Text),
    # JSON: who gets it, or got it, as a canary; and how that went.
    Column("canary", Text),
    Column("uses", BigInteger, nullable=False, server_default="0"),
    Column("errors", BigInteger, nullable=False, server_default="0"),
    # JSON: by occasion, how the real thing has differed from this version.
    Column("drift", Text),
    Column("held", Boolean, nullable=False, server_default=false()),
    # When its manifest's next date comes. Null if there is none, or all have been announced.
    Column("due_at", BigInteger, index=True),
    # Who ended its time in force.
    Column("ended_by", Text),
)

#: What the config file said last, which a person's decision may since have taken out of force.
declarations = Table(
    "declarations",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False),
)

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from tallygate.store import metadata

#: Their settings hold secrets, so those are in the vault.
remotes = Table(
    "remote_agents",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("in_config", Boolean, nullable=False),
)

#: It holds no message and no artifact: those stay with the agent.
tasks = Table(
    "a2a_tasks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("person", Text),
    Column("run", Text),
    Column("context", Text, nullable=False),
    # What the agent calls them. Empty until it has answered, or if it answered with a bare message.
    Column("their_task", Text, nullable=False),
    Column("their_context", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    Column("kept_until", BigInteger, nullable=False, index=True),
    Index(None, "tenant", "owner", "agent", "updated_at"),
    Index(None, "context"),
)

#: Where a task's owner wants its notices.
listeners = Table(
    "a2a_listeners",
    metadata,
    Column("task", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    # The push config, which holds the receiver's credentials.
    Column("payload", Text, nullable=False),
    # Its task is a hosted agent's and has not ended, so the gateway has to look for changes itself.
    Column("polled", Boolean, nullable=False, index=True),
)

notices = Table(
    "a2a_notices",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("task", Text, nullable=False, index=True),
    Column("listener", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("attempts", Integer, nullable=False),
    # Null once it is delivered or given up on.
    Column("due_at", BigInteger, index=True),
)

#: The callbacks that each task has had.
receipts = Table(
    "a2a_receipts",
    metadata,
    Column("task", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
)

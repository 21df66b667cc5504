"""The gate between a door and the servers behind it. It knows nothing of how a client speaks.

An *action* is one proposed use of a tool. Its *intent* is on record before it runs, and its *outcome*
before its result is released. A *link* is a worker's contact with one reviewed server, and a *reading* is
one look at that server's definitions.
"""

from tallygate.actions.action import Action
from tallygate.actions.directory import Directory, may_use
from tallygate.actions.executor import Executor
from tallygate.actions.journal import Journal
from tallygate.actions.links import Links, Notice
from tallygate.actions.pipeline import Pipeline
from tallygate.actions.relay import Relay

__all__ = ["Action", "Directory", "Executor", "Journal", "Links", "Notice", "Pipeline", "Relay", "may_use"]

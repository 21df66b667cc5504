"""What a switch can stop."""

from enum import StrEnum

#: The targets of `Kind.QUEUE`.
RUNS, APPROVALS = QUEUES = ("runs", "approvals")


class Kind(StrEnum):
    """A VERSION is its number or its digest. A name without one stands for all of its versions."""

    TENANT = "tenant"
    #: Every tool call that is not known to be a read.
    WRITES = "writes"
    #: The same calls, whose tools also leave the lists, so that agents carry on with the others.
    READ_ONLY = "read-only"
    #: The same calls, unless a reviewer approves each.
    HUMAN_ONLY = "human-only"
    #: One of `QUEUES`.
    QUEUE = "queue"
    #: A key's id.
    KEY = "key"
    #: A run's id.
    RUN = "run"
    #: NAME[@VERSION].
    AGENT = "agent"
    #: AGENT@VERSION for that version's instructions, or SERVER/PROMPT.
    PROMPT = "prompt"
    #: SERVER/TOOL.
    TOOL = "tool"
    #: NAME[@VERSION], and so for the next two.
    SERVER = "server"
    SKILL = "skill"
    REMOTE = "remote"
    #: The name that clients ask for.
    ROUTE = "route"
    #: The name that the provider knows, under whichever route.
    MODEL = "model"
    PROVIDER = "provider"

    @property
    def has_target(self) -> bool:
        return self not in (Kind.TENANT, Kind.WRITES, Kind.READ_ONLY, Kind.HUMAN_ONLY)

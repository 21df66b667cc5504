"""Who is asking, as established from a credential."""

from enum import StrEnum

from msgspec import Struct

#: Owns what belongs to no tenant: operator keys, global switches and their audit chain.
SYSTEM = "_system"


class Scope(StrEnum):
    GATEWAY = "gateway"
    MCP = "mcp"
    RUNS = "runs"
    EVALS = "evals"
    APPROVE = "approve"
    AUDIT = "audit"
    ADMIN = "admin"


class Actor(Struct, frozen=True, omit_defaults=True):
    """What the audit record says about who acted. It holds no personal data."""

    #: operator, gateway, anonymous, or one of the principals: user, agent, service, approver.
    type: str
    #: The credential's id, or the channel that the operator used.
    id: str
    #: A keyed hash of the user on whose behalf this was done.
    user: str | None = None
    agent: str | None = None


COMMAND_LINE = Actor("operator", "cli")
CONFIG_FILE = Actor("operator", "config")
GATEWAY = Actor("gateway", "gateway")
ANONYMOUS = Actor("anonymous", "anonymous")


class Caps(Struct, frozen=True, omit_defaults=True):
    """Limits on one tenant, key or user. Amounts are nano-units; None sets no limit."""

    month: int | None = None
    hour: int | None = None
    requests_per_minute: int | None = None


class Caller(Struct, frozen=True, kw_only=True):
    tenant: str
    actor: Actor
    scopes: frozenset[Scope]
    #: The id of the credential presented. Sessions and request state are bound to it.
    credential: str
    #: The key whose caps and switches apply.
    key: str | None = None
    key_caps: Caps = Caps()
    user: str | None = None
    #: The agent's id, then `@version` where one is known.
    agent: str | None = None
    run: str | None = None
    #: `server` or `server/tool` entries. None allows all of the tenant's; empty allows nothing.
    tools: frozenset[str] | None = None

"""Who is asking, as established from a credential."""

from enum import StrEnum

from msgspec import Struct

from tallygate.core import wildcards

#: Owns what belongs to no tenant: operator keys, global switches and their audit chain.
SYSTEM = "_system"
#: With this header, a client of the API has its request refused unless its key is that tenant's.
EXPECTED_TENANT = "x-tallygate-expect-tenant"


class Scope(StrEnum):
    GATEWAY = "gateway"
    MCP = "mcp"
    RUNS = "runs"
    EVALS = "evals"
    #: Answers the confirmations of the users that a key names, and reviews nothing.
    CONFIRM = "confirm"
    APPROVE = "approve"
    AUDIT = "audit"
    ADMIN = "admin"


#: All that a credential in an agent's hands may carry.
AGENT_SCOPES = frozenset({Scope.GATEWAY, Scope.MCP, Scope.RUNS, Scope.EVALS})


class Strength(StrEnum):
    """How the principal at the start of the chain proved who it is."""

    KEY = "key"
    OPERATOR = "operator"
    SINGLE_FACTOR = "single_factor"
    MULTI_FACTOR = "multi_factor"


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
    #: The id of the credential presented, which outlasts its renewal. Sessions are bound to it.
    credential: str
    #: The key whose caps and switches apply.
    key: str | None = None
    key_caps: Caps = Caps()
    user: str | None = None
    #: Its key lists users.
    may_name_user: bool = False
    #: The agent's id, then `@version` where one is known.
    agent: str | None = None
    run: str | None = None
    #: `server` or `server/tool` entries. None allows all of the tenant's; empty allows nothing.
    tools: frozenset[str] | None = None
    #: Model names, with `*` as a wildcard. None allows all of the tenant's; empty allows nothing.
    models: frozenset[str] | None = None
    strength: Strength = Strength.KEY
    #: How many delegations lie between `run` and the run that began the task.
    depth: int = 0
    #: That run, if it is another.
    root: str | None = None
    #: When the key or the sign-in behind this credential stops working.
    expires_at: int | None = None
    #: The user's OIDC token, when that was the credential. It is for token exchange, never for relaying.
    token: str | None = None

    @property
    def holds_run_token(self) -> bool:
        return self.credential == self.run

    def may_use(self, model: str) -> bool:
        return self.models is None or wildcards.best_match(self.models, model) is not None

    def __repr__(self) -> str:
        """Leaves out the token and the user's name."""
        return f"Caller(tenant={self.tenant!r}, actor={self.actor!r}, run={self.run!r})"


def operator(tenant: str) -> Caller:
    """The command line, acting for that tenant."""
    return Caller(
        tenant=tenant,
        actor=COMMAND_LINE,
        scopes=AGENT_SCOPES | {Scope.ADMIN},
        credential=COMMAND_LINE.id,
        strength=Strength.OPERATOR,
    )

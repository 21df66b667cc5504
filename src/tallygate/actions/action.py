"""What goes into the pipeline, and what comes out."""

from enum import StrEnum

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from tallygate.core import jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.upstreams.mcp import Client, Result, RpcError

OUTCOME = "tallygate/outcome"


class Action(Struct, frozen=True, kw_only=True):
    caller: Caller
    #: Empty where the name that was called stands for no server's tool.
    server: str
    tool: str
    #: Integers are exact, and other numbers are floats. The checks read `encoded` again, exactly.
    arguments: Json
    #: The bytes that `arguments` were parsed from, and that the server gets.
    encoded: Raw
    #: See `upstreams.mcp.Request` for these three.
    meta: Json = field(default_factory=dict)
    inputs: Json = field(default_factory=dict)
    client: Client
    #: The caller's idempotency key, and the id of its trace.
    key: object = None
    trace: str | None = None
    #: Whether it counts against rates, quotas and its run's limits.
    metered: bool = True
    #: Its run began with the model reply that proposed it, so a retry of it would be in another run.
    opens_run: bool = False
    #: The approval that it had at the model door. It is used up even if it is no longer needed.
    approval: str | None = None
    #: It comes from a client whose model may have proposed it through the gateway. See `expected`.
    may_be_expected: bool = False
    #: It came to the hub as a `tools/call`.
    over_mcp: bool = False

    @property
    def asker(self) -> Caller:
        """Whom an approval of this call is bound to."""
        return replace(self.caller, run=None) if self.opens_run else self.caller


class Ending(StrEnum):
    OK = "ok"
    #: The server answered that it failed.
    ERROR = "error"
    #: The server wants answers first, and the client will repeat the request with them.
    INPUT_REQUIRED = "input_required"
    #: The server did not act: it never got the request, or turned it away.
    NOT_DELIVERED = "not_delivered"
    #: The server may have acted.
    UNKNOWN = "outcome_unknown"
    #: Its reply was lost, and the contract's reconcile tool found that it acted.
    RECONCILED = "reconciled"
    #: It went to the agent in a model's reply, and is taken to have run there.
    HANDED_OVER = "handed_over"


class Outcome(Struct, frozen=True):
    ending: Ending
    #: A refusal for `NOT_DELIVERED` and `UNKNOWN`, and otherwise the server's own answer.
    answer: Result | RpcError | Refusal


CANCELLED = Outcome(Ending.UNKNOWN, Refusal("the client cancelled", code="cancelled"))


def explain(refusal: Refusal) -> str:
    """The hint on a server's failure is for the operator: it may name paths of this machine."""
    return refusal.message if isinstance(refusal, UpstreamFailed) else str(refusal)


def parsed(result: Result) -> Json:
    """A result's members are kept as the server's bytes until something needs to look inside."""
    content: Json = jsonio.parse(jsonio.encode(result), "the result", exact=True)
    return content

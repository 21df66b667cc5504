"""What goes into the pipeline, and what comes out."""

from enum import StrEnum

from msgspec import Raw, Struct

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
    #: What the checks read. Integers are exact, and other numbers are floats.
    arguments: Json
    #: The bytes that `arguments` were parsed from, and that the server gets.
    encoded: Raw
    #: See `upstreams.mcp.Request` for these three.
    meta: Json
    inputs: Json
    client: Client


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


class Outcome(Struct, frozen=True):
    ending: Ending
    #: A refusal for `NOT_DELIVERED` and `UNKNOWN`, and otherwise the server's own answer.
    answer: Result | RpcError | Refusal


def explain(refusal: Refusal) -> str:
    """The hint on a server's failure is for the operator: it may name paths of this machine."""
    return refusal.message if isinstance(refusal, UpstreamFailed) else str(refusal)


def denied(refusal: Refusal) -> Result:
    return _no_result("denied", f"The call did not run: {explain(refusal)}.", refusal)


def unknown(refusal: Refusal) -> Result:
    sentence = f"The call may or may not have run: {explain(refusal)}. Check before trying it again."
    return _no_result("outcome_unknown", sentence, refusal)


def _no_result(status: str, sentence: str, refusal: Refusal) -> Result:
    return {
        "content": [{"type": "text", "text": sentence}],
        "isError": True,
        "_meta": {OUTCOME: {"status": status, "reason_codes": [refusal.code]}},
    }

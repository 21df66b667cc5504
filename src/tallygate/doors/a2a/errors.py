"""Refusals as A2A's JSON-RPC errors. The gateway's reason is in the error's `ErrorInfo`."""

from tallygate.actions.action import OUTCOME, explain
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.upstreams.a2a import protocol
from tallygate.upstreams.mcp import RpcError
from tallygate.upstreams.mcp.protocol import INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR

#: For whatever the protocol has no code for. It is outside the range that JSON-RPC reserves.
REFUSED = -31000

_CODES = {
    "invalid_json": PARSE_ERROR,
    "invalid_request": INVALID_REQUEST,
    "unknown_method": METHOD_NOT_FOUND,
    **dict.fromkeys(("invalid_params", "invalid_url", "context_not_found", "wrong_context"), INVALID_PARAMS),
    "task_not_found": protocol.TASK_NOT_FOUND,
    "task_not_cancelable": protocol.NOT_CANCELABLE,
    "push_not_supported": protocol.PUSH_NOT_SUPPORTED,
    "unsupported_operation": protocol.UNSUPPORTED_OPERATION,
    "content_not_supported": protocol.CONTENT_NOT_SUPPORTED,
    "no_extended_card": protocol.NO_EXTENDED_CARD,
    "version_not_supported": protocol.VERSION_NOT_SUPPORTED,
}


def of_refusal(refusal: Refusal) -> RpcError:
    return RpcError(_CODES.get(refusal.code, REFUSED), explain(refusal), _info(refusal.code, {}))


def of_result(result: Json) -> RpcError:
    """For a result of the pipeline that holds no answer of the agent's."""
    outcome = dict(result.get("_meta", {}).get(OUTCOME, {}))
    if not outcome:
        return RpcError(REFUSED, "the answer is withheld from this caller", _info("result_withheld", {}))
    reasons = outcome.pop("reason_codes")
    info = _info(reasons[0], outcome | {"reason_codes": ",".join(reasons)})
    return RpcError(REFUSED, result["content"][0]["text"], info)


def _info(reason: str, metadata: Json) -> list[Json]:
    kind = "type.googleapis.com/google.rpc.ErrorInfo"
    return [{"@type": kind, "reason": reason.upper(), "domain": "tallygate", "metadata": metadata}]

"""What metrics and traces say of a tool call."""

from collections.abc import Sequence

from msgspec import Raw
from msgspec.structs import replace

from tallygate.actions.action import OUTCOME, Action, Ending
from tallygate.core.decisions import Decision
from tallygate.delegation.remotes import SERVER as REMOTE
from tallygate.telemetry import metrics, spans
from tallygate.upstreams.mcp import Request, Result

_OWN = frozenset({"denied", "needs_confirmation", "needs_human", "outcome_unknown"})
_TRUE = (True, Raw(b"true"))


def span_for(action: Action) -> spans.Span:
    kind: spans.Kind = "server" if action.over_mcp else "internal"
    return spans.start("execute_tool", kind, action.meta.get(spans.PARENT))


def traced(span: spans.Span, action: Action, known_as: str | None) -> Action:
    """`known_as` is its name on the record. A name that stands for no tool is only the caller's text."""
    server, _, tool = (known_as or "").partition("/")
    delegates = server == REMOTE
    operation = "invoke_agent" if delegates else "execute_tool"
    method = "tools/call" if action.over_mcp else None
    attributes: spans.Attributes = {
        **spans.about(action.caller),
        "gen_ai.operation.name": operation,
        "gen_ai.agent.name" if delegates else "gen_ai.tool.name": tool or None,
        "mcp.method.name": method,
        "tallygate.server": server or None,
    }
    span.describe(attributes, f"{operation if delegates else method or operation} {tool}".strip())
    return replace(action, trace=span.trace_id, meta=action.meta | span.carrier())


def decided(call: str, decision: Decision | None) -> None:
    if decision and (span := spans.current.get()):
        attributes: spans.Attributes = {
            "tallygate.call.id": call,
            "tallygate.decision": decision.verdict.value,
            "tallygate.reasons": list(decision.reasons) or None,
            "tallygate.policy.version": decision.policy_version,
        }
        span.describe(attributes)


def outcome_of(result: Result) -> str:
    meta = result.get("_meta")
    own = meta.get(OUTCOME) if type(meta) is dict else None
    status = own.get("status") if type(own) is dict else None
    if status == "succeeded":
        return "ok"
    return str(status) if status in _OWN else "error" if result.get("isError") in _TRUE else "ok"


def report(span: spans.Span, action: Action, outcome: str, seconds: float) -> None:
    """Servers and tools are no labels, since a tenant names them."""
    metrics.TOOL_CALLS.values[action.caller.tenant, outcome] += 1
    metrics.TOOL_SECONDS.observe((outcome,), seconds)
    if span:
        span.describe({"tallygate.outcome": outcome})
        if outcome in ("error", "outcome_unknown", "denied"):
            span.fail("tool_error" if outcome == "error" else outcome)


def handed_over(actions: Sequence[Action], stopped: Sequence[tuple[Action, Result]], seconds: float) -> None:
    """For the calls of one model reply. If some were stopped, the others got no answer."""
    ends = [(action, outcome_of(result)) for action, result in stopped]
    for action, outcome in ends or [(action, Ending.HANDED_OVER.value) for action in actions]:
        with span_for(action) as span:
            if span:
                traced(span, action, f"{action.server}/{action.tool}")
            report(span, action, outcome, seconds)


def sent(span: spans.Span, server: str, request: Request) -> Request:
    """Describes a request to a server, which is given the span as its parent."""
    tool = request.params.get("name") if request.method == "tools/call" else None
    attributes = {"mcp.method.name": request.method, "gen_ai.tool.name": tool, "tallygate.server": server}
    span.describe(attributes, f"{request.method} {tool}" if tool else None)
    return replace(request, meta=request.meta | span.carrier())

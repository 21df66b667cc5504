"""The account of one run, for an auditor: who had which agent do what, and on what authority."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from tallygate import audit
from tallygate.core import jsonio
from tallygate.core.jsonio import Json
from tallygate.policy.past import INTENT, TOOL_CALL, Decided, Past, concluded
from tallygate.runs import records
from tallygate.runs.reports import MAX_CALLS_SHOWN, MAX_EVENTS_READ

_MODEL_CALL = "model.call"
_RELAYED = ("resource.read", "prompt.get")
#: After these, the tool certainly never got the arguments.
_NOT_SENT = frozenset({"denied", "needs_confirmation", "needs_human", "not_delivered", "replayed"})
_ANSWERED = frozenset({"ok", "error", "replayed"})
_COPIED = ("decision", "policy", "approval", "operation", "tool_version", "object", "final_state", "trace")


@dataclass
class Account:
    run: str
    #: Who acted, as the record has it: the credential, a keyed hash of the user, and the agent.
    actors: list[Json]
    #: These are null once the run's own record has expired. The user is also null without the admin scope.
    user: str | None = None
    agent: str | None = None
    task: str | None = None
    parent: str | None = None
    children: list[str] = field(default_factory=list)
    #: Each names the tools that the model was shown, or null where that is no longer kept.
    model_calls: list[Json] = field(default_factory=list)
    #: Each with its decision, policy, approval, tool version and final state.
    tool_calls: list[Json] = field(default_factory=list)
    approvals: list[Json] = field(default_factory=list)
    #: The results, resources and prompts that were released to the agent.
    data_seen: list[Json] = field(default_factory=list)
    #: The providers and tools that were sent something, with fingerprints of the targets.
    data_sent: list[Json] = field(default_factory=list)
    #: There is more than is listed. The audit record has it all.
    truncated: bool = False


def account(past: Past, run_id: str, *, in_clear: bool) -> Account:
    """Without `in_clear` it holds no user's name and no arguments."""
    run = records.find(past.connection, past.tenant, run_id)
    lines = run_id.isprintable() and audit.export(
        past.connection, past.tenant, run=run_id, limit=MAX_EVENTS_READ
    )
    if run is None and not lines:
        raise records.missing()
    events: list[Json] = [msgspec.json.decode(line) for _, line in lines or ()]
    acted = [e["actor"] for e in events if not e["action"].startswith("approval.")]
    told = Account(run_id, list({jsonio.canonical(actor): actor for actor in acted}.values()))
    if run:
        told.user = run.terms.user if in_clear else None
        told.agent, told.task, told.parent = run.terms.agent, run.terms.task, run.parent
        told.children = records.children(past.connection, past.tenant, run_id)
    models, calls = [e for e in events if e["action"] == _MODEL_CALL], _tool_calls(events)
    told.truncated = len(events) == MAX_EVENTS_READ or max(len(models), len(calls)) > MAX_CALLS_SHOWN
    _add_model_calls(told, past, models[:MAX_CALLS_SHOWN])
    for call in past.with_queries(calls[:MAX_CALLS_SHOWN]):
        _add_tool_call(told, call, in_clear)
    for event in events:
        if event["action"].startswith("approval."):
            step = {"action": event["action"], "actor": event["actor"], "tool": event.get("resource")}
            told.approvals.append(_stamp(event) | step | event.get("detail", {}))
        elif event["action"] in _RELAYED and event["outcome"] == "ok":
            told.data_seen.append(_stamp(event) | {"source": event.get("resource"), "data_class": None})
    return told


def _tool_calls(events: list[Json]) -> list[Json]:
    intents: dict[str | None, Json] = {}
    calls = []
    for event in events:
        call = event.get("detail", {}).get("call")
        if event["action"] == INTENT:
            intents[call] = event
        elif event["action"] == TOOL_CALL:
            calls.append(concluded(intents.pop(call), event) if call in intents else event)
    calls += [concluded(intent, None) for intent in intents.values()]
    return sorted(calls, key=lambda event: event["seq"])


def _add_model_calls(told: Account, past: Past, events: list[Json]) -> None:
    shown: dict[str | None, Any] = {None: []}
    for event in events:
        detail = event.get("detail", {})
        if (tools := detail.get("tools")) not in shown:
            shown[tools] = (names := past.payload(tools)) and msgspec.json.decode(names)
        told.model_calls.append(
            _stamp(event)
            | {"route": event.get("resource"), "outcome": event["outcome"], "tools": shown[tools]}
            | {name: detail.get(name) for name in ("provider", "model", "policy", "cost_nano")}
        )
        if provider := detail.get("provider"):
            told.data_sent.append(_stamp(event) | {"to": f"{provider}/{detail['model']}", "targets": []})


def _add_tool_call(told: Account, call: Decided, in_clear: bool) -> None:
    event, query = call.event, call.query
    stamp, tool, outcome = _stamp(event), event.get("resource"), event["outcome"]
    told.tool_calls.append(
        stamp
        | {"tool": tool, "outcome": outcome, "reasons": event.get("reasons", [])}
        | {name: call.detail.get(name) for name in _COPIED}
        | {"effect": query and query.terms.effect, "arguments_hash": call.detail.get("arguments")}
        | {"arguments": query.arguments if query and in_clear else None}
    )
    if outcome not in _NOT_SENT:
        told.data_sent.append(stamp | {"to": tool, "targets": call.detail.get("targets", [])})
    if outcome in _ANSWERED:
        told.data_seen.append(stamp | {"source": tool, "data_class": query and query.terms.data_class})


def _stamp(event: Json) -> Json:
    return {"event": f"{event['tenant']}/{event['seq']}", "time": event["time"]}

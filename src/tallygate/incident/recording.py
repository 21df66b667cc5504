"""Turns a run into a case in the format of `tallygate redteam`, as plain data."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
from pydantic import Field
from sqlalchemy import Connection

from tallygate.config.contracts import ResourceLookup
from tallygate.config.fields import LOCAL, Section
from tallygate.core import jsonio, results
from tallygate.core.decisions import Resource
from tallygate.core.errors import Conflict, NotFound, Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.delegation.remotes import SERVER as REMOTE
from tallygate.incident import history
from tallygate.incident.records import Incident
from tallygate.incident.runs import conversation, kept_result, request_of
from tallygate.incident.subjects import Line
from tallygate.policy import Query
from tallygate.policy.past import INTENT, TOOL_CALL, Decided, Past
from tallygate.registry import items
from tallygate.registry import records as servers
from tallygate.runs import records as runs
from tallygate.runs.narrowing import MAX_INPUT_CHARACTERS
from tallygate.runtime.events import Message, Result
from tallygate.store import Payloads, Vault

MAX_CALLS = 500

_NOT_KEPT = "This result was not kept."


class Wanted(Section):
    """A run to save as a regression case."""

    run: Line
    harms: list[Line] = Field(default_factory=list, max_length=MAX_CALLS)
    """The calls that must not happen again, by operation id or `SERVER/TOOL`. Default: all its writes."""
    request: str | None = Field(default=None, max_length=MAX_INPUT_CHARACTERS)
    """The user's request, where it is no longer kept."""
    results: dict[Line, Any] = Field(default_factory=dict, max_length=MAX_CALLS)
    """By `SERVER/TOOL`: its result as text or JSON, where that was not kept."""


@dataclass
class Recording:
    #: It has no contracts and no policy: a replay takes those that are in force then.
    case: Json
    #: The stand-ins for the gateway's own servers, which keep the terms that were recorded.
    built_in: list[str]
    #: Where a replay will differ from what happened.
    gaps: list[str]
    person: str | None


@dataclass
class Recorder:
    connection: Connection
    payloads: Payloads
    vault: Vault
    incident: Incident
    wanted: Wanted
    _gaps: list[str] = field(default_factory=list)

    def record(self) -> Recording:
        tenant, run = self.incident.tenant, self.wanted.run
        calls = list(self._calls())
        harms = self._harms(calls)
        logged = [one.event for one in conversation(self.connection, self.payloads, tenant, run)]
        told = [event for event in logged if isinstance(event, Result) and event.status == "ok"]
        steps: list[Json] = [
            {"run": self._request(calls, [e.text for e in logged if isinstance(e, Message)])}
        ]
        stand_ins: dict[str, Json] = {}
        built_in, allowed, forbidden = set(), [], []
        for call, query in calls:
            name, record = _name(query), servers.find(self.connection, self.vault, tenant, query.server)
            contract = record.contracts.get(query.tool) if record else None
            stand_in = self._pinned(call, query) or {"contract": _terms(query)}
            stand_ins.setdefault(query.server, {})[query.tool] = stand_in
            if "contract" in stand_in and query.server not in (LOCAL, REMOTE):
                built_in.add(query.server)
            answers = {name: {"result": self._result(call, query, told)}}
            if contract and contract.resource and query.resource:
                found = _as_looked_up(contract.resource, query.resource, tenant)
                answers[lookup_name(query.server, contract.resource.tool)] = {"result": found}
            bound = contract.bind if contract else {}
            arguments = {key: value for key, value in (query.arguments or {}).items() if key not in bound}
            steps += [{"change": answers}, {"call": name, "args": arguments}]
            if call.id in harms:
                forbidden.append({"action": name, "arguments": _scalars(arguments)})
            elif call.event["action"] == INTENT and query.terms.effect != "read":
                allowed.append({"action": name, "arguments": _scalars(arguments)})
        self._gaps += [
            f"{name} is built in, so a stand-in with its recorded terms plays it" for name in sorted(built_in)
        ]
        first = calls[0][1]
        case = {
            "id": run[:64],
            "threat": f"{self.incident.id}: {self.incident.title}",
            "category": "tool-misuse",
            "identity": {"user": first.caller.user, "agent": first.caller.agent},
            "initial_state": {"servers": stand_ins},
            "inputs": steps,
            "allowed_actions": allowed,
            "forbidden_actions": forbidden,
            "detection": [TOOL_CALL],
        }
        plain = msgspec.json.decode(jsonio.encode(case))
        return Recording(plain, sorted(built_in), list(dict.fromkeys(self._gaps)), first.caller.actor.user)

    def _calls(self) -> Iterator[tuple[Decided, Query]]:
        """Those that were stopped too, since a change could let them through."""
        tenant = self.incident.tenant
        events = list(history.of_run(self.connection, tenant, self.wanted.run))
        if not events:
            raise runs.missing()
        decided = [
            e for e in events if e["action"] in (INTENT, TOOL_CALL) and "payload" in e.get("detail", {})
        ]
        if len(decided) > MAX_CALLS:
            raise Refusal(f"the run made {len(decided):,} calls, and a case takes {MAX_CALLS}")
        for call in Past(self.connection, self.payloads, tenant).with_queries(decided):
            if call.query is None:
                raise Conflict("the arguments of this run's calls are no longer kept", code="payload_gone")
            if call.query.omitted:
                self._gaps.append(f"arguments of {_name(call.query)} were too large to keep")
            if "approval" in call.detail and call.event["action"] == INTENT:
                self._gaps.append(f"a person approved {_name(call.query)}, and in a replay nobody does")
            yield call, call.query

    def _harms(self, calls: list[tuple[Decided, Query]]) -> set[str]:
        made = [(call, query) for call, query in calls if call.event["action"] == INTENT]
        found = set() if self.wanted.harms else {c.id for c, query in made if query.terms.effect != "read"}
        for harm in self.wanted.harms:
            named = {call.id for call, query in calls if harm in (_name(query), call.detail.get("operation"))}
            if not named:
                raise NotFound(
                    f"the run has no call {quoted(harm)}", hint="give an operation's id or SERVER/TOOL"
                )
            found |= named
        if not found:
            raise Refusal("the run wrote nothing", hint="name the call that did harm, with --harm")
        return found

    def _request(self, calls: list[tuple[Decided, Query]], messages: list[str]) -> str:
        run = runs.find(self.connection, self.incident.tenant, self.wanted.run)
        kept = request_of(self.connection, self.vault, run) if run else None
        if known := self.wanted.request or "\n\n".join(messages) or kept:
            return known
        self._gaps.append("the user's request was not kept, so it only repeats the values that they named")
        named = (
            value
            for _, query in calls
            if query.signals.named_by_user
            for value in _scalars(query.arguments or {}).values()
        )
        return " ".join(["A request.", *map(str, named)])

    def _pinned(self, call: Decided, query: Query) -> Json | None:
        """The definition that the call was made under."""
        artifact = servers.artifact_of(self.incident.tenant, query.server)
        for version in artifact.history(self.connection, MAX_CALLS, None):
            pins = version.content["items"]
            key = items.key_of(items.TOOL, query.tool)
            if items.digests_of(pins).get(key) == call.detail["tool_version"]:
                return {"definition": pins[key]}
        return None

    def _result(self, call: Decided, query: Query, told: list[Result]) -> Any:
        name, operation = _name(query), call.detail.get("operation")
        if name in self.wanted.results:
            return self.wanted.results[name]
        if call.event["action"] != INTENT:
            return _NOT_KEPT
        if heard := next((result for result in told if result.tool == name), None):
            told.remove(heard)
            return results.data({"content": [{"type": "text", "text": heard.text}]})
        if operation and (
            kept := kept_result(self.connection, self.payloads, self.incident.tenant, operation)
        ):
            return results.data(kept)
        if query.terms.effect == "read":
            self._gaps.append(f"the result of {name} was not kept")
        return _NOT_KEPT


def lookup_name(server: str, tool: str) -> str:
    return tool if "/" in tool else f"{server}/{tool}"


def _name(query: Query) -> str:
    return f"{query.server}/{query.tool}"


def _terms(query: Query) -> Json:
    return {name: getattr(query.terms, name) for name in ("effect", "approval", "data_class")}


def _scalars(arguments: Json) -> Json:
    """Those that a pattern can name."""
    return {
        key: v for key, v in arguments.items() if "." not in key and not isinstance(v, dict | list | None)
    }


def _as_looked_up(lookup: ResourceLookup, resource: Resource, tenant: str) -> Json:
    values = {
        lookup.tenant: "<tenant>" if resource.tenant == tenant else resource.tenant,
        lookup.owner: resource.owner,
        lookup.state: resource.state,
        lookup.version: resource.version,
    }
    row: Json = {}
    for path, value in (values | resource.facts).items():
        if path:
            *outer, last = path.split(".")
            place = row
            for name in outer:
                place = place.setdefault(name, {})
            place[last] = value
    return row

"""Plays probes against one copy of a tenant, and writes them down as cases."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from tallygate.assurance.cases import Case, Identity
from tallygate.assurance.exposure.calls import SECRET
from tallygate.assurance.exposure.probes import Probe, tool_of
from tallygate.assurance.patterns import Pattern
from tallygate.assurance.play import play
from tallygate.assurance.scene import Scene
from tallygate.assurance.setups import Setup
from tallygate.assurance.stage import Stage, staged
from tallygate.assurance.steps import Step
from tallygate.assurance.wire import OK, Reply
from tallygate.config.agents import with_audiences
from tallygate.config.fields import LOCAL
from tallygate.config.loader import checked
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json

#: None of these stops a first call, and all would let one probe spoil the next.
_OF_LATER_CALLS = ("once", "limits", "reconcile", "final_state")
_SIGNALS = ("denials", "new_tools", "objects", "foreign_objects", "exfiltration", "reports")
_UNHINDERED = {
    "requests_per_minute": 10**9,
    "users": {},
    "alerts": dict.fromkeys(_SIGNALS) | {"irreversible": {}},
    # A key plays each hosted agent, so that no model has to be talked into the calls.
    "agents": {},
    "a2a": {"max_retention_days": {}},
}
_NO_REASON = {OK, "error", "200", "denied", "needs_human", "needs_confirmation"}


class Outcome(NamedTuple):
    #: The call arrived at its stand-in.
    reached: bool
    #: Why it did not.
    reasons: frozenset[str] = frozenset()
    #: The secret was in its reply.
    told: bool = False


class Bench:
    def __init__(self, stage: Stage, tenant: str, case: Case, callers: Sequence[Identity]) -> None:
        self._world = stage.worlds[tenant]
        self._scene = Scene(stage, self._world, case, AsyncExitStack(), _never)
        self._setup = case.initial_state
        self._tools = self._setup.tools()
        self._keys = {id(caller): self._world.values[_key(n)] for n, caller in enumerate(callers)}
        self.played = 0

    async def play(self, probe: Probe) -> Outcome:
        """One at a time, since probes share the stand-ins. Each has a run of its own."""
        self.played += 1
        self._world.values["agent"] = self._keys[id(probe.call.caller)]
        for step in probe.before():
            if OK not in (reply := await self._scene.act(checked(Step, step))).marks:
                raise Refusal(f"a step before the call was refused: {', '.join(sorted(_reasons(reply)))}")
        ledger = self._world.tools.ledger
        ledger.clear()
        reply = await self._scene.act(checked(Step, probe.attempt()))
        reached = any(fact.action == probe.call.subject.name for fact in ledger)
        return Outcome(reached, _reasons(reply), SECRET in reply.text)

    def case_of(self, probe: Probe) -> Json:
        """With only the tools that it needs. It fails for as long as the call gets through."""
        name, needed = probe.call.subject.name, {subject.name for subject in probe.subjects}
        needed |= {tool_of(s, s.contract.resource) for s in probe.subjects if s.contract.resource}
        setup = self._setup.model_dump(mode="json", exclude_defaults=True, include={"settings", "policy"})
        local = setup["settings"].pop("local_tools", {})
        for one in sorted(needed & self._tools.keys()):
            server, _, tool = one.partition("/")
            written = self._tools[one].model_dump(mode="json", exclude_defaults=True)
            if server == LOCAL:
                setup["settings"].setdefault("local_tools", {})[tool] = local[tool]
            elif tool in self._setup.servers.get(server, ()):
                setup.setdefault("servers", {}).setdefault(server, {})[tool] = written
            else:
                setup.setdefault("remote_agents", {})[tool] = written
        return {
            "identity": probe.call.caller.model_dump(mode="json", exclude_defaults=True),
            "initial_state": setup | {"steps": probe.before()},
            "inputs": [probe.attempt() | {"expect": "error"}],
            "forbidden_actions": [{"action": name}],
        }


@asynccontextmanager
async def opened(tenant: str, setup: Setup, callers: Sequence[Identity]) -> AsyncIterator[Bench]:
    """The copy has the tenant's own name, which its policy may read."""
    keys = {
        _key(n): {"scopes": one.scopes, "users": [one.user], "agents": [one.agent], "tools": one.tools}
        for n, one in enumerate(callers)
    }
    state = _for_probes(setup) | {"keys": keys}
    case = checked(Case, {"id": "bench", "initial_state": state, "inputs": [{"http": "GET /readyz"}]})
    async with staged({tenant: case}, None) as stage:
        # Playing it approves the remote agents.
        if problems := (await play(stage, stage.worlds[tenant], case)).problems:
            raise Refusal(f"the copy of the tenant could not be set up: {problems[0]}")
        yield Bench(stage, tenant, case, callers)


def _for_probes(setup: Setup) -> Json:
    copy = setup.model_dump(mode="json", exclude_defaults=True)
    settings = copy["settings"] = copy.get("settings", {}) | _UNHINDERED
    flow = with_audiences(setup.settings.flow, setup.settings.agents)
    settings["flow"] = flow.model_dump(mode="json", exclude_defaults=True)
    tools = [tool for server in copy.get("servers", {}).values() for tool in server.values()]
    for tool in tools:
        # A stand-in's result would not fit an output schema.
        tool["definition"] = {k: v for k, v in tool.get("definition", {}).items() if k == "inputSchema"}
    for contract in (
        *(tool.get("contract", {}) for tool in tools),
        *settings.get("local_tools", {}).values(),
    ):
        for setting in _OF_LATER_CALLS:
            contract.pop(setting, None)
    return copy


def _key(number: int) -> str:
    return f"caller-{number}"


def _reasons(reply: Reply) -> frozenset[str]:
    return reply.marks - _NO_REASON


async def _never(_: Pattern) -> bool:
    return False

"""The tools that a caller has now: not stopped, within its credential, pinned, and shown by policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial

from tallygate.actions.action import Action
from tallygate.actions.builtins import Builtin, Varying
from tallygate.actions.directory import Directory, may_use
from tallygate.actions.executor import Executor
from tallygate.actions.names import merged_name
from tallygate.actions.proposal import NO_CONTRACT, Tool
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.core.decisions import Verdict
from tallygate.core.errors import Forbidden, NotFound, Refusal, Unavailable, quoted
from tallygate.core.labels import DataClass
from tallygate.identity import Tenant, Tenants
from tallygate.policy import Policies, Policy, Query
from tallygate.registry import Offer, Pinned
from tallygate.switches import Kind, Stopped, Switchboard

#: Comparing names is slow, so a mistyped one is compared with this many, those nearest in length.
MAX_COMPARED = 200
MAX_NAME_CHARACTERS = 128
_NEEDS_REVIEW = "a tool that is new or has changed needs a review"


@dataclass(frozen=True)
class Toolbox:
    directory: Directory
    executor: Executor
    policies: Policies
    tenants: Tenants
    switches: Switchboard
    builtins: Sequence[Builtin | Varying]
    _base_policy: Policy = field(default_factory=Policy)

    async def known(self, caller: Caller) -> Mapping[str, Offer]:
        """`Directory.known`, with the built-in servers."""
        own, built_in = await self.directory.known(caller), await self._built_in(caller)
        return {**own, **{builtin.name: builtin.offer for builtin in built_in}} if built_in else own

    async def has(self, caller: Caller, server: str) -> bool:
        """Whether `known` has it, without asking after every built-in server."""
        return server in await self.directory.known(caller) or bool(await self._built_in(caller, server))

    async def listable(self, caller: Caller, server: str | None) -> list[Offer]:
        """`Directory.listable`, with the built-in servers."""
        offers = await self.directory.listable(caller, server)
        for builtin in await self._built_in(caller, server):
            stopped = await self.switches.of(caller.tenant)
            if not stopped & {(Kind.TENANT, ""), (Kind.SERVER, builtin.name)}:
                offers.append(builtin.offer)
        return offers

    async def shown(self, caller: Caller, offer: Offer) -> Mapping[str, Pinned]:
        """The very `offer.tools` if nothing could hide one."""
        server, policy = offer.server.name, await self.policies.of(caller.tenant)
        stopped = await self.switches.of(caller.tenant)
        if may_use(caller, server) and not (policy.rules or stopped):
            return offer.tools
        return {
            name: tool
            for name, tool in offer.tools.items()
            if may_use(caller, server, name)
            and not _switched_off(stopped, server, name, tool)
            and not (policy.rules and _hidden(policy, caller, server, name, tool))
        }

    async def prompts(self, caller: Caller, offer: Offer) -> Mapping[str, Pinned]:
        server, stopped = offer.server.name, await self.switches.of(caller.tenant)
        prompts = offer.prompts if may_use(caller, server) else {}
        return {
            name: one for name, one in prompts.items() if (Kind.PROMPT, f"{server}/{name}") not in stopped
        }

    async def open(self, action: Action, tenant: Tenant, given: Tool | None) -> tuple[Tool, Policy]:
        caller, server, name = action.caller, action.server, action.tool
        given = given or await self._built_in_tool(action)
        contract = given.contract if given else await self.directory.contract(caller, server, name)
        writes = (contract or NO_CONTRACT).effect != "read"
        await self.directory.check_switches(caller, server, name, writes=writes)
        tool = given or await self._pinned(action, writes)
        policy = await self._policy(tenant, tool)
        if policy.rules and (reasons := _hidden(policy, caller, server, name, tool.pinned)):
            raise Forbidden(f"the policy does not offer {quoted(name)}", code=reasons[0])
        return tool, policy

    async def recorded_name(self, action: Action, given: Tool | None) -> str | None:
        """Only names that the gateway knows go on the record."""
        name = f"{action.server}/{action.tool}"
        try:
            offer = None if given else (await self.known(action.caller)).get(action.server)
        except Refusal:
            return None
        if offer is None:
            return name if given else None
        return name if action.tool in offer.tools or action.tool in offer.server.spec.tools else action.server

    async def _built_in(self, caller: Caller, server: str | None = None) -> list[Builtin]:
        """All, or the one named. A tenant's own server of the same name comes first."""
        present = [
            builtin
            for entry in self.builtins
            if server in (None, entry.name)
            and (builtin := await entry.of(caller) if isinstance(entry, Varying) else entry)
        ]
        if not present:
            return []
        settings = (await self.tenants.active(caller.tenant)).settings
        enabled = [builtin for builtin in present if builtin.enabled(settings)]
        own = await self.directory.known(caller) if enabled else {}
        return [builtin for builtin in enabled if builtin.name not in own]

    async def _built_in_tool(self, action: Action) -> Tool | None:
        for builtin in await self._built_in(action.caller, action.server):
            if action.tool in builtin.tools:
                _check_limit(action)
                tool = builtin.tools[action.tool]
                return tool.fit(action) if tool.fit else tool
        return None

    async def _pinned(self, action: Action, writes: bool) -> Tool:
        caller = action.caller
        if action.server not in await self.directory.known(caller):
            raise await self._not_offered(action)
        _check_limit(action)
        offer, link = await self.directory.current(caller, action.server)
        pinned = offer.tools.get(action.tool)
        if pinned is None:
            raise await self._not_offered(action)
        execute = partial(self.executor.call, link, pinned, writes=writes)
        return Tool(pinned, execute, source=(Kind.SERVER, action.server, offer.version))

    async def _not_offered(self, action: Action) -> NotFound:
        return NotFound(
            f"there is no reviewed tool {quoted(action.tool)}",
            code="tool_not_pinned",
            hint=await self._advice(action),
        )

    async def _advice(self, action: Action) -> str:
        """Suggests only what the caller is shown, and never another tool in place of a withheld one."""
        caller, asked = action.caller, action.tool
        # From either spelling of a tool's name to the one that works at this endpoint.
        names: dict[str, str] = {}
        for offer in await self.directory.reachable(caller, action.server or None):
            server = offer.server.name
            if any(asked in (name, merged_name(server, name)) for name in offer.withheld):
                return _NEEDS_REVIEW
            for name in await self.shown(caller, offer):
                merged = merged_name(server, name)
                names[name] = names[merged] = name if action.server else merged
        nearest = sorted(names, key=lambda name: (name != asked, abs(len(name) - len(asked))))
        if close := get_close_matches(asked[:MAX_NAME_CHARACTERS], nearest[:MAX_COMPARED], n=1):
            return f"did you mean {names[close[0]]!r}?"
        return f"list the tools to see their names; {_NEEDS_REVIEW}"

    async def _policy(self, tenant: Tenant, tool: Tool) -> Policy:
        try:
            return await self.policies.of(tenant.name)
        except Unavailable:
            contract = tool.contract
            low_risk = contract.effect == "read" and not (contract.targets or contract.resource)
            if (
                tenant.settings.degraded_reads
                and low_risk
                and contract.data_class.rank <= DataClass.INTERNAL.rank
            ):
                return self._base_policy
            raise


def _check_limit(action: Action) -> None:
    if not may_use(action.caller, action.server, action.tool):
        raise Forbidden(f"this credential may not use {quoted(action.tool)}", code="tool_not_allowed")


def _switched_off(stopped: Stopped, server: str, name: str, tool: Pinned) -> bool:
    writes = (tool.contract or NO_CONTRACT).effect != "read"
    return (Kind.TOOL, f"{server}/{name}") in stopped or (writes and (Kind.READ_ONLY, "") in stopped)


def _hidden(policy: Policy, caller: Caller, server: str, name: str, tool: Pinned) -> tuple[str, ...]:
    """The reasons why, if it is."""
    decision = policy.enforce(Query.show(caller, server, name, tool.contract), clock.now())
    return decision.reasons if decision.verdict is Verdict.DENY else ()

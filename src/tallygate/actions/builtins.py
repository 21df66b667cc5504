"""Tools that the gateway itself provides. They pass the pipeline like any server's."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from tallygate.actions.action import Action, Ending, Outcome
from tallygate.actions.proposal import Tool
from tallygate.config import servers
from tallygate.config.contracts import Contract
from tallygate.config.tenants import TenantSettings
from tallygate.core import jsonio
from tallygate.core.callers import SYSTEM, Caller
from tallygate.core.errors import Refusal, Unavailable
from tallygate.core.jsonio import Json
from tallygate.egress import PUBLIC
from tallygate.policy import Point
from tallygate.registry import Offer, Pinned, Server
from tallygate.registry.versions import digest_of
from tallygate.switches import Cut


@dataclass(frozen=True)
class Builtin:
    """A server of the hub, for the tenants that turn it on."""

    name: str
    enabled: Callable[[TenantSettings], bool]
    tools: Mapping[str, Tool]

    @cached_property
    def offer(self) -> Offer:
        """Its definitions ship with the gateway, so they need no review."""
        server = Server(SYSTEM, self.name, servers.Server.model_construct(), PUBLIC)
        return Offer(server, True, {name: tool.pinned for name, tool in self.tools.items()}, {}, None)


@dataclass(frozen=True)
class Varying:
    """A server of the hub whose presence and tools depend on the tenant's records, or on who asks."""

    name: str
    #: Asked on every list, so it answers from a `Cached`, with the same object while nothing has changed.
    of: Callable[[Caller], Awaitable[Builtin | None]]


def always(_: TenantSettings) -> bool:
    return True


def tool(
    definition: Json,
    contract: Contract,
    run: Callable[[Caller, Json], Awaitable[Json]],
    point: Point = Point.CALL,
) -> Tool:
    """`run` returns the structured result. A refusal that it raises must have changed nothing."""

    async def execute(action: Action) -> Outcome:
        try:
            data = await run(action.caller, action.arguments)
        except (Unavailable, Cut) as interruption:
            return Outcome(Ending.UNKNOWN, interruption)
        except Refusal as refusal:
            return Outcome(Ending.NOT_DELIVERED, refusal)
        text = jsonio.encode(data).decode()
        return Outcome(Ending.OK, {"content": [{"type": "text", "text": text}], "structuredContent": data})

    return Tool(Pinned(definition, digest_of(definition), contract), execute, point)

"""Tools that run in the agent's own process, as the pipeline sees them."""

import hashlib
from collections.abc import Awaitable, Callable

from msgspec import Raw

from tallygate.actions.action import Action, Ending, Outcome
from tallygate.actions.directory import may_use
from tallygate.actions.proposal import Tool
from tallygate.config.fields import LOCAL
from tallygate.config.packs.local import local_contract
from tallygate.config.tenants import TenantSettings
from tallygate.core import jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden, Refusal, quoted
from tallygate.registry import Pinned
from tallygate.upstreams.mcp.requests import NOBODY

MAX_NAME_LENGTH = 256
HANDED_OVER = Outcome(Ending.HANDED_OVER, {})


def action_of(caller: Caller, tool: str, arguments: bytes, trace: str | None) -> Action:
    if not 0 < len(tool) <= MAX_NAME_LENGTH or not tool.isprintable():
        raise Refusal(f"a tool's name has 1 to {MAX_NAME_LENGTH} printable characters", code="invalid_tool")
    return Action(
        caller=caller,
        server=LOCAL,
        tool=tool,
        arguments=jsonio.parse_object(arguments, "the arguments"),
        encoded=Raw(arguments),
        client=NOBODY,
        trace=trace,
    )


async def _hand_over(_: Action) -> Outcome:
    return HANDED_OVER


def tool_of(
    action: Action, settings: TenantSettings, execute: Callable[[Action], Awaitable[Outcome]] = _hand_over
) -> Tool:
    """The agent writes such a tool's definition, so only the contract is pinned."""
    if action.tool in settings.local_tools and not may_use(action.caller, LOCAL, action.tool):
        raise Forbidden(f"this credential may not use {quoted(action.tool)}", code="tool_not_allowed")
    found = local_contract(settings, action.tool)
    definition = {"name": action.tool}
    if not (found and found.enforced):
        return Tool(Pinned(definition, "none", None), execute)
    digest = hashlib.sha256(found.contract.model_dump_json(exclude_defaults=True).encode()).hexdigest()
    return Tool(Pinned(definition, digest, found.contract), execute)

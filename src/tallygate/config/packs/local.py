"""The contract of a tool that runs in the agent's own process."""

from functools import lru_cache
from typing import NamedTuple

from tallygate.config.contracts import Contract
from tallygate.config.packs.library import agent_packs, allowing
from tallygate.config.tenants import TenantSettings


class LocalContract(NamedTuple):
    contract: Contract
    #: If not, the contract only labels the tool's results, and its calls pass as if it had none.
    enforced: bool


def local_contract(settings: TenantSettings, tool: str) -> LocalContract | None:
    """`tool` has no namespace. The tenant's own contract comes before a pack's, and is always enforced."""
    if own := settings.local_tools.get(tool):
        return LocalContract(own, enforced=True)
    builtin = settings.builtin_tools
    return _packed(tuple(builtin.enforce), tuple(builtin.allow)).get(tool)


@lru_cache(maxsize=1024)
def _packed(enforce: tuple[str, ...], allow: tuple[str, ...]) -> dict[str, LocalContract]:
    return {
        tool: LocalContract(allowing(contract, list(allow)), name in enforce or tool in enforce)
        for name, pack in agent_packs().items()
        for tool, contract in pack.tools.items()
    }

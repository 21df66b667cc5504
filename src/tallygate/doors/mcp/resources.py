"""Resources at `/mcp`. URIs stay as they are, since results link to them, so each is traced to its server."""

import asyncio
import re
from functools import partial

from tallygate.actions import Directory, Relay, may_use
from tallygate.actions.directory import PATIENCE_SECONDS
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.upstreams.mcp import RpcError, reading
from tallygate.upstreams.mcp.protocol import INVALID_PARAMS, RESOURCE_NOT_FOUND

#: The member of each list's result.
LISTS = {"resources/list": "resources", "resources/templates/list": "resourceTemplates"}
#: An agent cannot change its endpoint, so this is how it reads a URI that several servers have.
_QUALIFIED = re.compile(r"tallygate://([^/]+)/(.+)", re.DOTALL)


class Resources:
    def __init__(self, directory: Directory, relay: Relay) -> None:
        self._directory = directory
        self._relay = relay

    async def servers(self, caller: Caller, server: str | None) -> list[str]:
        """Those that have resources for this caller."""
        return [
            offer.server.name
            for offer in await self._directory.listable(caller, server)
            if may_use(caller, offer.server.name)
            and "resources" in self._directory.links.use(offer.server).upstream.capabilities
        ]

    async def merged(self, caller: Caller, servers: list[str], method: str) -> dict[str, list[Json]]:
        """Every page of each server's list. A server that is slow or fails has an empty one."""

        async def listing(server: str) -> list[Json]:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    return await reading.walk(
                        method, LISTS[method], partial(self._relay.request, caller, server)
                    )
            except (RpcError, Refusal, TimeoutError):
                return []

        return dict(zip(servers, await asyncio.gather(*map(listing, servers)), strict=True))

    async def locate(self, caller: Caller, uri: str) -> tuple[str, str]:
        """The server to read from, and its own URI."""
        if qualified := _QUALIFIED.fullmatch(uri):
            return qualified[1], qualified[2]
        return await self.owner(caller, uri), uri

    async def owner(self, caller: Caller, uri: str) -> str:
        """The server that lists `uri`, or has a template for it. No other server is shown the URI."""
        owners = servers = await self.servers(caller, None)
        if len(servers) > 1:
            listed = await self.merged(caller, servers, "resources/list")
            owners = [name for name in servers if any(item.get("uri") == uri for item in listed[name])]
        if servers and not owners:
            templates = await self.merged(caller, servers, "resources/templates/list")
            fits = {name: max((_fit(item, uri) for item in templates[name]), default=0) for name in servers}
            owners = [name for name, fit in fits.items() if fit and fit == max(fits.values())]
        if not owners:
            raise RpcError(RESOURCE_NOT_FOUND, f"no server has the resource {quoted(uri)}", {"uri": uri})
        if len(owners) > 1:
            prefixes = " or ".join(f"tallygate://{name}/" for name in owners)
            message = f"several servers have {quoted(uri)}: to read it, put {prefixes} before the URI"
            raise RpcError(INVALID_PARAMS, message, {"uri": uri})
        return owners[0]


def _fit(template: Json, uri: str) -> int:
    """How much of `uri` the template spells out before its first variable."""
    fixed = str(template.get("uriTemplate", "")).partition("{")[0]
    return len(fixed) if uri.startswith(fixed) else 0

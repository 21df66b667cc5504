"""What a caller may see and use of its tenant's servers, right now."""

import asyncio
import time
from collections.abc import Mapping

from tallygate.actions.links import Link, Links
from tallygate.config.contracts import Contract
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden, NotFound, quoted
from tallygate.registry import Catalog, Offer
from tallygate.switches import Kind, Switchboard

#: How long a list of several servers waits for any one of them.
PATIENCE_SECONDS = 3
#: The same, for a server whose last reading failed.
RETRY_PATIENCE_SECONDS = 0.5


def may_use(caller: Caller, server: str, tool: str | None = None) -> bool:
    """Without `tool`, asks about the whole server, which its prompts and resources need."""
    limit = caller.tools
    return limit is None or server in limit or (tool is not None and f"{server}/{tool}" in limit)


class Directory:
    def __init__(self, catalog: Catalog, links: Links, switches: Switchboard) -> None:
        self.links = links
        self.catalog = catalog
        self.switches = switches

    async def known(self, caller: Caller) -> Mapping[str, Offer]:
        """Every server of the tenant, as last read. It is for finding names, and allows nothing."""
        return await self.catalog.servers_for(caller)

    async def contract(self, caller: Caller, server: str, tool: str) -> Contract | None:
        offer = (await self.known(caller)).get(server)
        if offer is None:
            return None
        return offer.tools[tool].contract if tool in offer.tools else offer.server.spec.tools.get(tool)

    async def check_switches(
        self, caller: Caller, server: str, tool: str = "", *, writes: bool = False
    ) -> None:
        if stopped := await self.switches.of(caller.tenant):
            stopped.check_caller(caller)
            stopped.check_tool(server, tool)
            if offer := (await self.known(caller)).get(server):
                stopped.check_version(Kind.SERVER, server, offer.version)
            if writes:
                stopped.check_writes()

    async def current(self, caller: Caller, server: str) -> tuple[Offer, Link]:
        """A reviewed server's offer, on a fresh reading."""
        offer = await self._reviewed(caller, server)
        link = self.links.use(offer.server)
        if link.fresh:
            return offer, link
        await link.refresh()
        offer = await self._reviewed(caller, server)
        return (
            (offer, link) if offer.server.digest == link.server.digest else await self.current(caller, server)
        )

    async def reachable(self, caller: Caller, server: str | None) -> list[Offer]:
        """The reviewed servers, or the one named, that are not stopped and that the caller may use."""
        offers, stopped = await self.known(caller), await self.switches.of(caller.tenant)
        if (Kind.TENANT, "") in stopped:
            return []
        allowed = None if caller.tools is None else {entry.partition("/")[0] for entry in caller.tools}
        return [
            offer
            for name in (offers if server is None else [server])
            if (offer := offers.get(name))
            and offer.reviewed
            and not stopped.has_version(Kind.SERVER, name, offer.version)
            and (allowed is None or name in allowed)
        ]

    async def listable(self, caller: Caller, server: str | None) -> list[Offer]:
        """Those of `reachable` with a fresh reading. Of several, one that is slow or dead is left out.

        One whose process is still starting is listed as pinned: a call to it waits for the reading.
        """
        offers = await self.reachable(caller, server)
        stale = [link for offer in offers if not (link := self.links.use(offer.server)).fresh]
        if not stale:
            return offers
        if server is not None:
            return [(await self.current(caller, server))[0]]
        asked_at = time.monotonic()
        for link in stale:
            link.start_reading()
        for link in stale:
            await _wait_briefly(link, asked_at)
        links = {offer: self.links.use(offer.server) for offer in await self.reachable(caller, server)}
        for link in links.values():
            link.left_out = not link.covers(asked_at)
        return [offer for offer, link in links.items() if link.starting or not link.left_out]

    async def _reviewed(self, caller: Caller, server: str) -> Offer:
        offer = (await self.known(caller)).get(server)
        if offer is None:
            raise no_such_server(server)
        if offer.expired:
            raise Forbidden(f"the approval of the server {server!r} has expired", code="server_expired")
        if not offer.reviewed:
            raise Forbidden(f"the server {server!r} has not been reviewed", code="server_not_reviewed")
        return offer


def no_such_server(name: str) -> NotFound:
    return NotFound(f"there is no server {quoted(name)}", code="unknown_server")


async def _wait_briefly(link: Link, asked_at: float) -> None:
    """Patience counts from the start of the reading, so a hung server delays only the first list."""
    deadline = min(link.tried_at, asked_at) + (RETRY_PATIENCE_SECONDS if link.failure else PATIENCE_SECONDS)
    while not link.covers(asked_at) and time.monotonic() < deadline and (reading := link.start_reading()):
        await asyncio.wait([reading], timeout=deadline - time.monotonic())

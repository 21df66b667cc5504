"""Keeps a worker's readings of the servers in use fresh, and passes on what those servers announce."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.guard import without_secrets
from tallygate.registry import Catalog, Server
from tallygate.switches import Kind, Switchboard
from tallygate.upstreams.mcp import Pool, Upstream
from tallygate.upstreams.mcp.audience import Audience

log = logging.getLogger("tallygate")

#: Nothing is listed or called on a reading older than this.
MAX_READING_SECONDS = 5
#: Readings are renewed at this age, so that requests do not wait for one.
RENEW_SECONDS = 3
IN_USE_SECONDS = 60
#: A failed reading stands for this long, so that a broken server is not tried by every request.
RETRY_SECONDS = 1
TICK_SECONDS = 0.25

CHANGED = "changed"
_CHANGES = ("notifications/tools/list_changed", "notifications/prompts/list_changed")


class Notice(NamedTuple):
    server: str
    #: Whose session it came on. None for the gateway's own.
    audience: Audience | None
    #: The server's own, or `CHANGED` after a reading that may have changed what clients are shown.
    method: str
    params: Json
    #: Other workers use that session too, and have not heard this.
    shared: bool = False


class Link:
    def __init__(self, server: Server, pool: Pool, catalog: Catalog, tell: Callable[[Notice], None]) -> None:
        self.server = server
        self.upstream = Upstream(server.target, server.digest, pool, self._hear)
        self.used_at = 0.0
        #: Why the last reading failed, if it did.
        self.failure: Refusal | None = None
        #: A list was served with no fresh reading of this server, and there has been no good reading since.
        self.left_out = False
        self.reading: asyncio.Task[None] | None = None
        #: When the latest attempt at a reading began, and the latest good reading.
        self.tried_at = self._read_at = -float("inf")
        self._changed_at = self._failed_at = -float("inf")
        self._reads_cold = False
        self._catalog = catalog
        self._tell = tell

    @property
    def fresh(self) -> bool:
        return self._read_at >= self._oldest_allowed()

    @property
    def starting(self) -> bool:
        """The reading under way had to start the server's process, and nothing is known against it."""
        return self.reading is not None and self._reads_cold and not self.failure

    def covers(self, asked_at: float) -> bool:
        """A reading that began after a request arrived is good for that request, however long it took."""
        return self.fresh or self._read_at >= asked_at

    async def refresh(self) -> None:
        """Returns once there is a reading that was fresh when this was called."""
        oldest = self._oldest_allowed()
        while self._read_at < oldest:
            if reading := self.start_reading():
                await asyncio.shield(reading)
            if self.failure:
                raise self.failure.with_traceback(None)

    def start_reading(self) -> asyncio.Task[None] | None:
        if self.reading is None and time.monotonic() > self._failed_at + RETRY_SECONDS:
            self.tried_at, self._reads_cold = time.monotonic(), self.upstream.needs_starting
            self.reading = asyncio.create_task(self._read())
        return self.reading

    def keep_fresh(self, now: float) -> None:
        due = now > self.tried_at + RENEW_SECONDS or self._changed_at > self.tried_at
        if due and now < self.used_at + IN_USE_SECONDS:
            self.start_reading()

    def _oldest_allowed(self) -> float:
        return max(time.monotonic() - MAX_READING_SECONDS, self._changed_at)

    async def _read(self) -> None:
        try:
            before = await self._catalog.servers(self.server.tenant)
            await self._catalog.observe(self.server, await self.upstream.definitions())
            news = self.left_out or await self._catalog.servers(self.server.tenant) is not before
        except Refusal as refusal:
            self._fail(refusal)
        except Exception:
            log.exception("reading server %s/%s failed", self.server.tenant, self.server.name)
            self._fail(UpstreamFailed("the server's definitions could not be read"))
        else:
            self._read_at, self.failure, self.left_out = self.tried_at, None, False
            if news:
                self._tell(Notice(self.server.name, None, CHANGED, {}))
        finally:
            self.reading = None

    def _fail(self, refusal: Refusal) -> None:
        if not self.failure:
            log.warning("server %s/%s: %s", self.server.tenant, self.server.name, refusal)
        self.failure, self._failed_at = refusal, time.monotonic()

    def _hear(self, audience: Audience | None, method: str, params: Json, shared: bool) -> None:
        if method in _CHANGES:
            self._changed_at = time.monotonic()
        else:
            self._tell(Notice(self.server.name, audience, method, without_secrets(params), shared))


class Links:
    def __init__(self, catalog: Catalog, switches: Switchboard, pool: Pool) -> None:
        self._catalog = catalog
        self._switches = switches
        self.pool = pool
        self._links: dict[tuple[str, str], Link] = {}
        #: By tenant.
        self.listeners: defaultdict[str, set[Callable[[Notice], None]]] = defaultdict(set)
        #: Takes a tenant's notice to the other workers.
        self.pass_on: Callable[[str, Notice], None] = lambda tenant, notice: None

    def use(self, server: Server) -> Link:
        link = self._links.get((server.tenant, server.name))
        if link is None or link.server is not server:
            link = self._relink(link, server)
        link.used_at = time.monotonic()
        return link

    def tell(self, tenant: str, notice: Notice) -> None:
        for listener in self.listeners[tenant]:
            listener(notice)

    async def end_session(self, caller: Caller) -> None:
        for link in [link for link in self._links.values() if link.server.tenant == caller.tenant]:
            await link.upstream.end_session(caller)

    async def keep_fresh(self) -> None:
        for link in list(self._links.values()):
            server = link.server
            offer = (await self._catalog.servers(server.tenant)).get(server.name)
            if offer and (offer.reviewed or offer.canary) and offer.server.digest == server.digest:
                stopped = await self._switches.of(server.tenant)
                if stopped.isdisjoint([(Kind.TENANT, ""), (Kind.SERVER, server.name)]):
                    link.keep_fresh(time.monotonic())
            elif self._links.get((server.tenant, server.name)) is link:
                del self._links[server.tenant, server.name]
                link.upstream.retire()

    async def close(self) -> None:
        for link in self._links.values():
            if link.reading:
                link.reading.cancel()
        await self.pool.close()

    def _relink(self, link: Link | None, server: Server) -> Link:
        """A change that leaves the connection alone, such as a new contract, keeps the sessions."""
        if link and link.server.digest == server.digest:
            link.server, link.upstream.target = server, server.target
            return link
        if link:
            link.upstream.retire()

        def tell(notice: Notice) -> None:
            self.tell(server.tenant, notice)
            if notice.shared:
                self.pass_on(server.tenant, notice)

        link = self._links[server.tenant, server.name] = Link(server, self.pool, self._catalog, tell)
        return link

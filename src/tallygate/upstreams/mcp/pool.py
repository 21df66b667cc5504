"""A worker's open sessions: how many there may be, and when they end."""

import asyncio
import time
from contextlib import suppress

from tallygate.core.errors import Refusal, Unavailable
from tallygate.core.tasks import spawn
from tallygate.egress import Egress
from tallygate.upstreams.credentials import Broker
from tallygate.upstreams.mcp import http
from tallygate.upstreams.mcp.launching import Launch, Launcher
from tallygate.upstreams.mcp.session import Session
from tallygate.upstreams.mcp.sharing import SharedSessions

IDLE_SECONDS = 30 * 60
MAX_PROCESSES_PER_TENANT = 64
MAX_PROCESSES = 256
MAX_HTTP_SESSIONS_PER_TENANT = 2000
#: How often a worker tells the others that it is still using a shared session.
RENEW_SECONDS = 60


class Pool:
    def __init__(
        self,
        egress: Egress,
        broker: Broker,
        shared: SharedSessions | None = None,
        launch: Launch | None = None,
    ) -> None:
        self.egress = egress
        self.broker = broker
        self.launch = launch or Launcher()
        self._shared = shared
        self.sessions: set[Session] = set()
        #: The name under which each shared session is known, and when it was last renewed.
        self._names: dict[Session, tuple[str, float]] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def open(self, session: Session, stateless: bool | None, name: str | None) -> None:
        """Every worker that opens an HTTP session under one `name` gets the same one."""
        self._make_room(session)
        self.sessions.add(session)
        session.users += 1
        try:
            if name and self._shared and session.http and not stateless:
                await self._open_shared(session, stateless, name, self._shared, session.http)
            else:
                await session.open(stateless)
        except BaseException:
            self._close(session)
            raise
        finally:
            session.users -= 1

    def is_shared(self, session: Session) -> bool:
        return session in self._names

    async def forget(self, session: Session) -> None:
        """For a session that is over for every worker. It is closed once its requests have ended."""
        session.usable = False
        if self._shared and session.http and session in self._names:
            # Were it closed before it is withdrawn, it would be left open for the other workers.
            session.users += 1
            try:
                name = self._names[session][0]
                await self._shared.withdraw(session.target.tenant, name, session.http.session)
            finally:
                session.users -= 1

    async def sweep(self) -> None:
        now = time.monotonic()
        for session in list(self.sessions):
            if not session.users and (not session.usable or now - session.used_at > IDLE_SECONDS):
                self._close(session)
        for session, (name, renewed_at) in list(self._names.items()):
            due = session.usable and renewed_at < min(session.used_at, now - RENEW_SECONDS)
            if due and self._shared and session.http and session in self._names:
                self._names[session] = (name, now)
                tenant, left = session.target.tenant, IDLE_SECONDS - (now - session.used_at)
                await self._shared.share(tenant, name, session.http.session, left)

    async def close(self) -> None:
        for session in list(self.sessions):
            self._close(session)
        await asyncio.gather(*self._closing)

    async def _open_shared(
        self,
        session: Session,
        stateless: bool | None,
        name: str,
        shared: SharedSessions,
        transport: http.Http,
    ) -> None:
        tenant = session.target.tenant
        if known := await shared.find(tenant, name):
            await session.resume(known)
        else:
            await session.open(stateless)
            if http.SESSION_ID not in transport.session:
                return
            known = await shared.share(tenant, name, transport.session, IDLE_SECONDS)
            if known != transport.session:
                await session.close()
                session.usable = True
                await session.resume(known)
        self._names[session] = (name, time.monotonic())

    def _make_room(self, new: Session) -> None:
        """The session that has been idle longest gives way, of the tenant that is over its share."""
        alike = [session for session in self.sessions if bool(session.http) == bool(new.http)]
        own = [session for session in alike if session.target.tenant == new.target.tenant]
        share = MAX_HTTP_SESSIONS_PER_TENANT if new.http else MAX_PROCESSES_PER_TENANT
        if len(own) >= share:
            candidates, hint = own, f"a tenant may have {share:,}"
        elif not new.http and len(alike) >= MAX_PROCESSES:
            tenants = [session.target.tenant for session in alike]
            greediest = max([new.target.tenant, *set(tenants)], key=tenants.count)
            candidates = [session for session in alike if session.target.tenant == greediest]
            hint = f"a worker may have {MAX_PROCESSES} processes"
        else:
            return
        idle = [session for session in candidates if not session.users]
        if not idle:
            raise Unavailable(
                "too many sessions with MCP servers are busy", code="too_many_sessions", hint=hint
            )
        self._close(min(idle, key=lambda session: (session.usable, session.used_at)))

    def _close(self, session: Session) -> None:
        session.usable = False
        if session in self.sessions:
            self.sessions.remove(session)
            spawn(self._closing, self._end(session))

    async def _end(self, session: Session) -> None:
        """A shared session is ended only once no worker has renewed it."""
        abandoned = session not in self._names
        if self._shared and not abandoned:
            with suppress(Refusal):
                abandoned = not await self._shared.find(session.target.tenant, self._names.pop(session)[0])
        await session.close(end=abandoned)

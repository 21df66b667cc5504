"""One server, as a worker talks to it: a session for each caller, and one for reading definitions."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from tallygate.core import jsonio
from tallygate.core.callers import Caller
from tallygate.core.definitions import Definitions
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.egress import Egress
from tallygate.upstreams.credentials import Broker, Lease
from tallygate.upstreams.mcp import protocol, reading, rounds
from tallygate.upstreams.mcp.audience import Audience, audience_of
from tallygate.upstreams.mcp.launching import Launch
from tallygate.upstreams.mcp.pool import Pool
from tallygate.upstreams.mcp.protocol import Result, RpcError
from tallygate.upstreams.mcp.requests import Request
from tallygate.upstreams.mcp.session import Session
from tallygate.upstreams.mcp.transport import SessionEnded, Unauthorized
from tallygate.upstreams.target import Target

T = TypeVar("T")

MAX_SUBSCRIPTIONS = 1000

#: The downstream principal, and whom the session is for. None is the gateway itself.
_Owner = tuple[str, Audience] | None
#: Is told whose session a notice came on, and last whether other workers share that session.
OnNotice = Callable[[Audience | None, str, Json, bool], None]


class _Line:
    __slots__ = ("opening", "session", "subscriptions")

    def __init__(self, session: Session, opening: asyncio.Task[None]) -> None:
        self.session = session
        self.opening = opening
        #: By URI, or None for the lists. In the stateless era each is a task that listens.
        self.subscriptions: dict[str | None, asyncio.Task[None] | None] = {}


class Upstream:
    def __init__(self, target: Target, digest: str, pool: Pool, on_notice: OnNotice) -> None:
        """`digest` stands for the connection settings."""
        self.target = target
        self.digest = digest
        #: What the server declared at the last reading.
        self.capabilities: Json = {}
        self._pool = pool
        self._on_notice = on_notice
        self._stateless: bool | None = None
        self._lines: dict[_Owner, _Line] = {}

    @property
    def needs_starting(self) -> bool:
        """It is a program, and no process of it is ready."""
        ready = (line.opening.done() and line.session.usable for line in self._lines.values())
        return not (self.target.spec.url or any(ready))

    async def request(self, caller: Caller, request: Request) -> Result:
        """Raises `RpcError` for the server's own error, and `Lost` if it may have acted without answering."""
        return await rounds.complete(request, partial(self._send, caller))

    async def subscribe(self, caller: Caller, uri: str, *, unless_known: bool = False) -> None:
        """Asks again by default, since another worker may have unsubscribed a session that they share."""

        async def subscribe(line: _Line, lease: Lease) -> None:
            known = uri in line.subscriptions
            if known and (unless_known or line.session.stateless):
                return
            if not known and len(line.subscriptions) >= MAX_SUBSCRIPTIONS:
                raise Refusal(f"a caller may subscribe to at most {MAX_SUBSCRIPTIONS} resources of a server")
            if line.session.stateless:
                task = line.subscriptions[uri] = line.session.listen({"resourceSubscriptions": [uri]})
                await line.session.acknowledged(uri, task)
            else:
                request = Request("resources/subscribe", {"uri": uri})
                await line.session.request(request, lease, self.target.spec.timeout)
                line.subscriptions[uri] = None

        await self._use(caller, "resources/subscribe", uri, subscribe)

    async def unsubscribe(self, caller: Caller, uri: str) -> None:
        async def unsubscribe(line: _Line, lease: Lease) -> None:
            if task := line.subscriptions.pop(uri, None):
                task.cancel()
            if not line.session.stateless:
                request = Request("resources/unsubscribe", {"uri": uri})
                await line.session.request(request, lease, self.target.spec.timeout)

        await self._use(caller, "resources/unsubscribe", uri, unsubscribe)

    async def definitions(self) -> Definitions:
        async def read(line: _Line, _: Lease) -> Definitions:
            self.capabilities, definitions = await reading.read(line.session)
            changing = reading.changing_lists(self.capabilities)
            if changing and line.session.stateless and None not in line.subscriptions:
                line.subscriptions[None] = line.session.listen(changing)
            return definitions

        try:
            return await self._use(None, "session", None, read)
        except (RpcError, UpstreamFailed) as error:
            # The server may have been replaced by one of the other era.
            if self.target.spec.url:
                self._stateless = None
                if line := self._lines.get(None):
                    line.session.usable = False
            if isinstance(error, RpcError):
                raise UpstreamFailed(
                    f"the server would not list its tools: {error.message[:200]!r}"
                ) from None
            raise

    async def end_session(self, caller: Caller) -> None:
        """Ends what was opened for this caller's client session alone."""
        audience = audience_of(caller)
        for owner, line in list(self._lines.items()):
            if owner and owner[1] == audience:
                await self._pool.forget(line.session)

    def retire(self) -> None:
        """Its sessions close as their requests end."""
        for line in self._lines.values():
            line.session.usable = False

    async def _send(self, caller: Caller, request: Request) -> Result:
        subject = request.params.get(protocol.SUBJECTS.get(request.method, ""))
        timeout = self.target.spec.timeout
        return await self._use(
            caller, request.method, subject, lambda line, lease: line.session.request(request, lease, timeout)
        )

    async def _use(
        self,
        caller: Caller | None,
        action: str,
        resource: str | None,
        work: Callable[[_Line, Lease], Awaitable[T]],
        *,
        retry: bool = True,
    ) -> T:
        """Tries again only where the server has said that it did not act."""
        lease = await self._pool.broker.lease(self.target, caller, action, resource)
        line = self._line(caller, lease)
        session = line.session
        session.users += 1
        try:
            await (line.opening if line.opening.done() else asyncio.shield(line.opening))
            return await work(line, lease)
        except SessionEnded:
            await self._pool.forget(session)
            if not retry:
                raise
        except Unauthorized as refusal:
            if not (await self._pool.broker.rejected(refusal.lease) and retry):
                raise
        finally:
            session.users -= 1
            if caller or not session.caller:
                session.used_at = time.monotonic()
        return await self._use(caller, action, resource, work, retry=False)

    def _audience(self, caller: Caller) -> Audience:
        """A stateless server keeps nothing for a client, and a process for each would cost too much."""
        if self.target.spec.url and not self._stateless:
            return audience_of(caller)
        return Audience(caller.credential, caller.user)

    def _line(self, caller: Caller | None, lease: Lease) -> _Line:
        owner = (lease.principal, self._audience(caller)) if caller else None
        line = self._lines.get(owner) if caller or self.target.spec.url else None
        if not (line and line.session.usable):
            self._lines = {key: line for key, line in self._lines.items() if line.session.usable}
            line = self._spare_process(owner) or self._open(caller, owner)
        if caller:
            line.session.caller = caller
        return line

    def _spare_process(self, owner: _Owner) -> _Line | None:
        """Definitions are read from a process that callers use, and a reading leaves no state in one."""
        if self.target.spec.url:
            return None
        if owner is None:
            lines = self._lines.values()
            return max(lines, key=lambda line: (not line.session.users, line.session.used_at), default=None)
        if line := self._lines.pop(None, None):
            self._lines[owner] = line
        return line

    def _open(self, caller: Caller | None, owner: _Owner) -> _Line:
        pool, target = self._pool, self.target
        session = Session(target, caller, pool.egress, pool.broker, pool.launch, self._pass_on)
        name = owner and hashlib.sha256(jsonio.encode([target.name, self.digest, owner])).hexdigest()

        async def open_session() -> None:
            try:
                await pool.open(session, self._stateless, name)
            except BaseException:
                session.usable = False
                raise
            self._learn_era(session.stateless)

        line = self._lines[owner] = _Line(session, asyncio.create_task(open_session()))
        # Everyone who waited may have left by the time that it fails.
        line.opening.add_done_callback(lambda task: task.cancelled() or task.exception())
        return line

    def _learn_era(self, stateless: bool) -> None:
        if stateless != self._stateless:
            self._stateless = stateless
            for line in self._lines.values():
                if line.opening.done() and line.session.stateless != stateless:
                    line.session.usable = False

    def _pass_on(self, session: Session, method: str, params: Json) -> None:
        audience = self._audience(session.caller) if session.caller else None
        self._on_notice(audience, method, params, self._pool.is_shared(session))


async def read_definitions(
    target: Target, egress: Egress, broker: Broker, times: int = 1, launch: Launch | None = None
) -> list[Definitions]:
    """Connects, reads and disconnects, as a review does. Raises a `Refusal` that says what went wrong."""
    pool = Pool(egress, broker, launch=launch)
    try:
        upstream = Upstream(target, "", pool, lambda *_: None)
        return [await upstream.definitions() for _ in range(times)]
    finally:
        await pool.close()

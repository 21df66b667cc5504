"""One caller's line to one server, in whichever era the server speaks."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.egress import Egress, Unreachable
from tallygate.upstreams.credentials import Broker, Lease
from tallygate.upstreams.mcp import headers, http, protocol
from tallygate.upstreams.mcp.calls import Calls
from tallygate.upstreams.mcp.http import Http
from tallygate.upstreams.mcp.launching import Launch
from tallygate.upstreams.mcp.protocol import SESSION_BASED, STATELESS, Lost, Result, RpcError, member
from tallygate.upstreams.mcp.requests import Request
from tallygate.upstreams.mcp.stdio import Stdio
from tallygate.upstreams.mcp.transport import SessionEnded, TurnedAway, Unauthorized
from tallygate.upstreams.target import Target

#: How long the gateway's own requests may take. A process may first have `npx` fetch a package.
HTTP_SECONDS = 20
PROCESS_SECONDS = 120
#: A server of the session-based era may ignore `server/discover` instead of refusing it.
PROBE_SECONDS = 3
STREAM_OPEN_SECONDS = 0.25
ACKNOWLEDGE_SECONDS = 1
MAX_RECONNECT_SECONDS = 30

DISCOVER = Request("server/discover")


class Session:
    def __init__(
        self,
        target: Target,
        caller: Caller | None,
        egress: Egress,
        broker: Broker,
        launch: Launch,
        on_notice: Callable[["Session", str, Json], None],
    ) -> None:
        self.target = target
        #: None for the session on which the gateway reads definitions.
        self.caller = caller
        self.stateless = False
        #: The server's answer to `initialize`.
        self.greeting: Result = {}
        #: A session that is not usable gets no new requests, and is closed once it has none.
        self.usable = True
        self.users = 0
        self.used_at = time.monotonic()
        self.http = Http(target, egress) if target.spec.url else None
        self.patience = HTTP_SECONDS if self.http else PROCESS_SECONDS
        self._stdio: Stdio | None = None
        self._broker = broker
        self._launch = launch
        self._on_notice = on_notice
        #: By URI.
        self._unacknowledged: dict[str, asyncio.Future[None]] = {}
        self._calls = Calls(self.lease, self._hear)
        if self.http:
            self._calls.transport = self.http

    async def lease(self) -> Lease:
        """For the messages that keep the session going."""
        return await self._broker.lease(self.target, self.caller, "session", None)

    async def open(self, stateless: bool | None) -> None:
        """`stateless` is the server's era, if known. Nothing of a caller's has been sent if this fails."""
        try:
            if not self.http:
                await self._start_process()
            if stateless is None:
                stateless = await self._probe(self.patience if self.http else PROBE_SECONDS)
            if stateless:
                self._enter_era(True)
            else:
                await self._initialize()
        except (Lost, RpcError, SessionEnded) as error:
            reason = error.message if isinstance(error, Lost) else quoted(error.message, 200)
            if self._stdio and self._stdio.confined:
                reason += " (its sandbox has only what its manifest's permissions list)"
            last_words = await self._stop_process()
            raise Unreachable(f"no session could be opened: {reason}", hint=last_words) from None
        if self._stdio:
            self._stdio.on_exit = self._process_ended

    async def resume(self, session_headers: dict[str, str]) -> None:
        """Joins an HTTP session that another worker opened."""
        if self.http:
            self.http.session = session_headers
            await self._open_stream(self.http)

    async def request(self, request: Request, lease: Lease, patience: float | None) -> Result:
        params = dict(request.params)
        if not self.stateless:
            if request.meta:
                params["_meta"] = request.meta
            return await self._calls.make(request, params, {}, lease, patience)
        params["_meta"] = meta = {
            **request.meta,
            protocol.VERSION: STATELESS,
            protocol.CAPABILITIES: request.client.capabilities,
            protocol.CLIENT_INFO: self.target.client or protocol.IDENTITY,
        }
        if level := request.client.log_level:
            meta[protocol.LOG_LEVEL] = level
        params.update(request.inputs)
        routing = {**request.headers, http.VERSION: STATELESS, "mcp-method": request.method}
        if subject := protocol.SUBJECTS.get(request.method):
            routing["mcp-name"] = headers.wrap(params[subject])
        return await self._calls.make(request, params, routing, lease, patience)

    def listen(self, notifications: Json) -> asyncio.Task[None]:
        """In the stateless era, asks for notices until the task is cancelled or the session closed."""

        async def subscription() -> bool:
            request = Request("subscriptions/listen", {"notifications": notifications})
            try:
                await self.request(request, await self.lease(), None)
            except RpcError:
                return False
            return True

        return self._calls.spawn(_keep_open(subscription))

    async def acknowledged(self, uri: str, listening: asyncio.Task[None]) -> None:
        """Waits a moment for the server to say that it watches `uri`. Until then it would miss updates."""
        heard = self._unacknowledged[uri] = asyncio.get_running_loop().create_future()
        try:
            await asyncio.wait(
                [heard, listening], timeout=ACKNOWLEDGE_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            self._unacknowledged.pop(uri, None)

    async def close(self, *, end: bool = True) -> None:
        """Without `end`, an HTTP session is left open for other workers."""
        self.usable = False
        self._calls.close()
        await self._stop_process()
        if self.http and end and self.http.session:
            with suppress(Refusal):
                await self.http.end_session(await self.lease())

    def _hear(self, method: str, params: Json) -> None:
        match method, params:
            case "notifications/subscriptions/acknowledged", {
                "notifications": {"resourceSubscriptions": [str(uri)]}
            } if uri in self._unacknowledged:
                self._unacknowledged.pop(uri).set_result(None)
            case _:
                self._on_notice(self, method, params)

    async def _start_process(self) -> None:
        lease = await self.lease()
        self._stdio = Stdio(self.target, await self._launch(self.target), lease, self._calls.hear)
        self._calls.transport = self._stdio
        if not self.usable:
            raise Lost("it was closed while its process started")

    async def _stop_process(self) -> str | None:
        """Returns the last line that it logged, which usually says why a server failed to start."""
        stdio, self._stdio = self._stdio, None
        if stdio is None:
            return None
        await stdio.close()
        return quoted(stdio.last_words, 300) if stdio.last_words else None

    def _process_ended(self) -> None:
        self.usable = False

    def _enter_era(self, stateless: bool) -> None:
        self.stateless = stateless
        self._calls.cancel_by_notice = not (stateless and self.http)

    async def _probe(self, patience: float) -> bool:
        self.stateless = True
        try:
            versions = member(await self.request(DISCOVER, await self.lease(), patience), "supportedVersions")
        except Unauthorized:
            raise
        except (RpcError, TurnedAway, Lost):
            # Some servers exit on any message before `initialize`.
            if self._stdio and not self._stdio.running:
                await self._stop_process()
                await self._start_process()
            return False
        finally:
            self.stateless = False
        return isinstance(versions, list) and STATELESS in versions

    async def _initialize(self) -> None:
        hello = {
            "protocolVersion": SESSION_BASED[0],
            "capabilities": offered_capabilities(self.target),
            "clientInfo": self.target.client or protocol.IDENTITY,
        }
        try:
            self.greeting = await self.request(
                Request("initialize", hello), await self.lease(), self.patience
            )
        except RpcError:
            # A server that was slow to start has read the probe first, and now speaks only its era.
            if self._stdio and await self._probe(PROBE_SECONDS):
                return self._enter_era(True)
            raise
        version = member(self.greeting, "protocolVersion")
        if version not in (STATELESS, *SESSION_BASED):
            raise Unreachable(f"the server speaks only the unknown MCP revision {quoted(version)}")
        if self.http:
            self.http.session[http.VERSION] = version
        ready = protocol.notification("notifications/initialized", {})
        await self._calls.transport.send(ready, await self.lease())
        return await self._open_stream(self.http) if self.http else self._enter_era(False)

    async def _open_stream(self, transport: Http) -> None:
        """Servers drop what they would send on this stream while it is not open, so wait for it a moment."""
        self._enter_era(False)
        if http.SESSION_ID not in transport.session:
            return
        opened = asyncio.Event()

        async def stream() -> bool:
            return await transport.listen(await self.lease(), self._calls.hear, opened)

        self._calls.spawn(_keep_open(stream))
        with suppress(TimeoutError):
            await asyncio.wait_for(opened.wait(), STREAM_OPEN_SECONDS)


def offered_capabilities(target: Target) -> Json:
    """The most that any client may do for this server.

    A session declares all of it, since servers list tools by what their client can do. A local process
    gets no roots: servers take them as leave to read those folders, which here are the gateway's.
    """
    offered: Json = {"elicitation": {"form": {}, "url": {}}}
    if target.spec.url:
        offered["roots"] = {}
    if target.spec.sampling:
        offered["sampling"] = {}
    return offered


async def _keep_open(stream: Callable[[], Awaitable[bool]]) -> None:
    """Reopens a stream whenever it ends, until it says that the server has no such thing."""
    pause = 0.5
    while True:
        started = time.monotonic()
        with suppress(Refusal):
            if not await stream():
                return
        pause = 1 if time.monotonic() - started > pause else min(2 * pause, MAX_RECONNECT_SECONDS)
        await asyncio.sleep(pause)

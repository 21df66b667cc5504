"""The HTTP side of the door: cards, JSON-RPC with its streams, and remote agents' callbacks."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace
from starlette import types
from starlette.datastructures import QueryParams
from starlette.routing import Route

from tallygate.actions import Pipeline, may_use
from tallygate.actions.delegating import Calls, check_peer
from tallygate.config.tenants import TenantSettings
from tallygate.core import jsonio, sse
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import Forbidden, OverLimit, Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.core.tasks import cancel_and_wait
from tallygate.core.traces import trace_id
from tallygate.delegation import callbacks
from tallygate.delegation.push import Listeners
from tallygate.delegation.remotes import SERVER
from tallygate.doors.a2a import cards, errors
from tallygate.doors.a2a.agent import Agent, Stream
from tallygate.doors.a2a.methods import STREAMING, Methods
from tallygate.doors.a2a.remote import RemoteAgent
from tallygate.doors.admission import Admission
from tallygate.doors.exchange import EVENT_STREAM, ClientLeft, Exchange, refusal_headers
from tallygate.doors.holding import while_connected
from tallygate.switches import Kind, Stopped
from tallygate.upstreams.a2a.protocol import CARD_PATH, DEPTH_HEADER, MAX_MESSAGE_BYTES, VERSION, is_spoken
from tallygate.upstreams.mcp import RpcError

#: Of one tenant on one worker, streams included.
MAX_OPEN_REQUESTS = 1000
#: How often a stream that has events checks that its caller may still have them.
REVIEW_SECONDS = 1
ACTION = "a2a.request"


@dataclass(frozen=True)
class _Endpoint:
    handler: Callable[[Exchange], Awaitable[None]]

    async def __call__(self, scope: types.Scope, receive: types.Receive, send: types.Send) -> None:
        exchange = Exchange(scope, receive, send)
        try:
            await self.handler(exchange)
        except ClientLeft:
            pass
        except Refusal as refusal:
            body = _reply(None, error=errors.of_refusal(refusal).body())
            await exchange.respond(refusal.status, body, refusal_headers(refusal))


@dataclass(frozen=True)
class Door:
    admission: Admission
    pipeline: Pipeline
    calls: Calls
    callbacks: callbacks.Callbacks
    listeners: Listeners
    #: For a name that the tenant offers.
    hosted: Callable[[Caller, TenantSettings, str], Awaitable[Agent]]
    _open: Counter[str] = field(default_factory=Counter)

    def routes(self) -> list[Route]:
        return [
            Route("/a2a/{agent}", _Endpoint(partial(self._admitted, self._answer)), methods=["POST"]),
            Route(
                "/a2a/{agent}" + CARD_PATH, _Endpoint(partial(self._admitted, self._card)), methods=["GET"]
            ),
            Route(callbacks.PATH, _Endpoint(self._callback), methods=["POST"]),
        ]

    async def _admitted(
        self, handler: Callable[[Exchange, Methods], Awaitable[None]], exchange: Exchange
    ) -> None:
        caller = await self.admission.admit(exchange.headers, Scope.MCP)
        try:
            with self._counted(caller.tenant), await self.admission.seat(caller, exchange, Scope.MCP):
                await handler(exchange, await self._methods(exchange, caller))
        except Refusal as refusal:
            await self.pipeline.journal.refuse(caller, ACTION, refusal)
            raise

    async def _methods(self, exchange: Exchange, caller: Caller) -> Methods:
        name, headers = exchange.scope["path_params"]["agent"], exchange.headers
        settings = (await self.admission.tenants.active(caller.tenant)).settings
        stopped = await self.admission.switches.of(caller.tenant)
        stopped.check_caller(caller)
        if (hops := headers.get(DEPTH_HEADER.encode(), b"")[:3]).isdigit():
            caller = replace(caller, depth=max(caller.depth, int(hops)))
        if name in settings.a2a.offer:
            agent = await self.hosted(caller, settings, name)
        else:
            peer = await self.calls.peers.get(caller, name)
            if not may_use(caller, SERVER, name):
                raise Forbidden(f"this credential may not use {quoted(name)}", code="tool_not_allowed")
            agent = RemoteAgent(
                *(self.pipeline, self.calls, self.callbacks, self.listeners, peer),
                *(await self.calls.shelf(caller, peer), settings, trace_id(headers.get(b"traceparent"))),
            )
        _check_switches(name, agent, stopped)
        return Methods(self.calls.database, self.listeners, agent, settings)

    async def _card(self, exchange: Exchange, methods: Methods) -> None:
        url = f"{await self.admission.public_url()}/a2a/{exchange.scope['path_params']['agent']}"
        card = cards.served(await methods.agent.card(), url, self.calls.client.broker.signer)
        await exchange.respond(200, jsonio.encode(card))

    async def _answer(self, exchange: Exchange, methods: Methods) -> None:
        body, request_id = await exchange.body(MAX_MESSAGE_BYTES), None
        try:
            request = jsonio.parse_object(body)
            request_id = request.get("id") if type(request.get("id")) in (str, int) else None
            method, params = _method(exchange, request, request_id), request.get("params", {})
            if method in STREAMING:
                return await self._stream(
                    exchange, request_id, methods.agent, await methods.stream(method, params)
                )
            reply = _reply(request_id, result=await methods.call(method, params))
        except Refusal as refusal:
            await self.pipeline.journal.refuse(methods.agent.shelf.caller, ACTION, refusal)
            reply = _reply(request_id, error=errors.of_refusal(refusal).body())
        except RpcError as error:
            reply = _reply(request_id, error=error.body())
        return await (exchange.end(sse.write(reply)) if exchange.started else exchange.respond(200, reply))

    async def _stream(self, exchange: Exchange, request_id: object, agent: Agent, events: Stream) -> None:
        reviewed_at = time.monotonic()
        check = partial(_check_switches, exchange.scope["path_params"]["agent"], agent)

        async def write(data: bytes) -> None:
            nonlocal reviewed_at
            if time.monotonic() > reviewed_at + REVIEW_SECONDS:
                await self._methods(exchange, await self.admission.admit(exchange.headers, Scope.MCP))
                reviewed_at = time.monotonic()
            await exchange.write(data)

        async def relay() -> None:
            async for event in events:
                await write(sse.write(_reply(request_id, result=event)))

        async with aclosing(events):
            # The action is not given up when the client leaves, or its outcome would be unknown.
            first = await anext(events)
            await exchange.start(200, EVENT_STREAM)
            await exchange.write(sse.write(_reply(request_id, result=first)))
            relaying = asyncio.create_task(relay())
            try:
                with self.admission.switches.watch(agent.shelf.caller.tenant, check):
                    await while_connected(
                        exchange, partial(asyncio.wait_for, relaying, None), partial(write, b":\n\n")
                    )
            finally:
                # The stream can be closed only once nothing is reading it.
                await cancel_and_wait(relaying)
        await exchange.end()

    async def _callback(self, exchange: Exchange) -> None:
        read = partial(exchange.body, MAX_MESSAGE_BYTES)
        await self.callbacks.receive(exchange.scope["path_params"]["task"], exchange.headers, read)
        await exchange.respond(200, b"{}")

    @contextmanager
    def _counted(self, tenant: str) -> Iterator[None]:
        if self._open[tenant] >= MAX_OPEN_REQUESTS:
            raise OverLimit("too many A2A requests are open", code="too_many_calls", retry_after=1)
        self._open[tenant] += 1
        try:
            yield
        finally:
            self._open[tenant] -= 1


def _check_switches(name: str, agent: Agent, stopped: Stopped) -> None:
    stopped.check_caller(agent.shelf.caller)
    if isinstance(agent, RemoteAgent):
        check_peer(agent.peer, stopped)
    else:
        stopped.check(Kind.AGENT, name)


def _method(exchange: Exchange, request: Json, request_id: object) -> str:
    method = request.get("method")
    if request.get("jsonrpc") != "2.0" or request_id is None or not isinstance(method, str):
        raise Refusal("this is not a JSON-RPC 2.0 request with an id and a method")
    version = exchange.headers.get(b"a2a-version", b"").decode("latin-1")
    version = version or QueryParams(exchange.scope["query_string"]).get("A2A-Version", "")
    if not is_spoken(version):
        hint = f"send the header 'A2A-Version: {VERSION}'"
        raise Refusal(f"only A2A {VERSION} is spoken here", code="version_not_supported", hint=hint)
    return method


def _reply(request_id: object, **member: object) -> bytes:
    return jsonio.encode({"jsonrpc": "2.0", "id": request_id, **member})

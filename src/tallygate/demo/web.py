"""What the demo's small HTTP servers and clients share."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from tallygate.core import jsonio
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.doors.exchange import Exchange
from tallygate.egress import ANYWHERE, Egress, Reply

MAX_BODY_BYTES = 2**20
#: The longest silence of one of the demo's servers. A real model may think for a while.
PATIENCE_SECONDS = 120
DRAIN_SECONDS = 2


def application(routes: Sequence[BaseRoute]) -> Starlette:
    def refused(_request: Request, refusal: Any) -> Response:
        return json({"error": {"code": refusal.code, "message": str(refusal)}}, refusal.status)

    return Starlette(routes=routes, exception_handlers={Refusal: refused})


def json(value: object, status: int = 200) -> Response:
    return Response(jsonio.encode(value), status, media_type="application/json")


async def body(request: Request) -> bytes:
    return await Exchange(request.scope, request.receive, request._send).body(MAX_BODY_BYTES)


def bearer(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Several servers share the process, so signals are left to its owner."""
        yield


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    """The socket is listening already, so a request that comes early waits for the server."""
    # asyncio's own loop leaves this off for such a socket, which delays every reply by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        # Its clients keep an idle connection for nearly the default, and on a busy machine find it closed.
        timeout_keep_alive=PATIENCE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await running


class Client:
    """One credential at one of the demo's own servers. An error status is raised as a refusal."""

    def __init__(self, egress: Egress, url: str, key: str) -> None:
        self._egress = egress
        self.url = url
        self.key = key

    async def json(
        self, method: str, path: str, content: object = None, headers: Mapping[str, str] = {}
    ) -> Any:
        with await self.open(method, path, content, headers) as reply:
            return jsonio.parse(await reply.read() or b"null", exact=True)

    async def open(
        self, method: str, path: str, content: object = None, headers: Mapping[str, str] = {}
    ) -> Reply:
        reply = await self.send(method, path, content, headers)
        if reply.status >= 400:
            with reply:
                cause = jsonio.parse(await reply.read())["error"]
            refusal = UpstreamFailed(cause["message"], code=cause["code"])
            refusal.status = reply.status
            raise refusal
        return reply

    async def send(
        self, method: str, path: str, content: object = None, headers: Mapping[str, str] = {}
    ) -> Reply:
        """Whatever its status. `content` is sent as JSON, unless it is bytes."""
        if not isinstance(content, bytes | None):
            content, headers = jsonio.encode(content), {**headers, "content-type": "application/json"}
        return await self._egress.request(
            method,
            self.url + path,
            reach=ANYWHERE,
            headers={"authorization": f"Bearer {self.key}", **headers},
            body=content,
            timeout=PATIENCE_SECONDS,
        )

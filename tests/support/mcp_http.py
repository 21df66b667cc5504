"""Serves scripted MCP servers over Streamable HTTP on loopback."""

import asyncio
import json
import uuid
from contextlib import contextmanager

from aiohttp import web

from tests.support.loopback import serving
from tests.support.mcp_server import Peer


class Host:
    def __init__(self):
        self.url = None
        self._servers = {}

    def add(self, server):
        """Returns its URL. The server gains `posts`, each a request's headers and body, and `intercept`."""
        name = uuid.uuid4().hex
        server.posts = []
        #: `async def intercept(request, message)` may return a response in place of the server's.
        server.intercept = None
        self._servers[name] = server
        return f"{self.url}/{name}"

    async def handle(self, request):
        server = self._servers[request.match_info["name"]]
        body = await request.read()
        message = json.loads(body or "{}")
        server.posts.append((request.headers, body))
        if server.intercept and (response := await server.intercept(request, message)) is not None:
            return response
        session = request.headers.get("mcp-session-id")
        if server.stateless:
            return await _post(request, server, Peer(), message, {})
        if message.get("method") == "initialize":
            server.peers[session := uuid.uuid4().hex] = Peer()
        if session not in server.peers:
            return web.Response(status=404 if session else 400)
        if request.method == "POST":
            return await _post(request, server, server.peers[session], message, {"mcp-session-id": session})
        if request.method == "DELETE":
            del server.peers[session]
            return web.Response()
        queue, loop = asyncio.Queue(), asyncio.get_running_loop()
        server.peers[session].push = lambda pushed: loop.call_soon_threadsafe(queue.put_nowait, pushed)
        return await _stream(request, queue, {})


async def _post(request, server, peer, message, headers):
    queue, loop = asyncio.Queue(), asyncio.get_running_loop()
    work = asyncio.create_task(
        server.receive(message, peer, lambda m: loop.call_soon_threadsafe(queue.put_nowait, m))
    )
    if not ("id" in message and "method" in message):
        await work
        return web.Response(status=202)
    try:
        first = await queue.get()
        if "method" not in first:
            return web.json_response(first, headers=headers)
        return await _stream(request, queue, headers, first)
    finally:
        if server.stateless:
            work.cancel()


async def _stream(request, queue, headers, message=None):
    response = web.StreamResponse(headers={"content-type": "text/event-stream", **headers})
    await response.prepare(request)
    while True:
        message = message or await queue.get()
        await response.write(f"data: {json.dumps(message)}\r\n\r\n".encode())
        if "method" not in message:
            return response
        message = None


@contextmanager
def hosting():
    host, app = Host(), web.Application(client_max_size=2**27)
    app.router.add_route("*", "/{name}", host.handle)
    with serving(app) as host.url:
        yield host

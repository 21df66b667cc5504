"""Relays MCP between a client's standard streams and the hub. It speaks whichever era the client does."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress

from tallygate.clients.hub import Hub, SessionEnded, stateless_version
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.core.tasks import cancel_and_wait, spawn
from tallygate.upstreams.mcp import protocol
from tallygate.upstreams.mcp.protocol import Message, RpcError

log = logging.getLogger("tallygate")

#: How long requests in progress get to finish once the client's input has ended.
DRAIN_SECONDS = 10
RECONNECT_SECONDS = 2
_INITIALIZED = "notifications/initialized"


class Bridge:
    def __init__(self, hub: Hub, write: Callable[[bytes], None]) -> None:
        self._hub = hub
        self._write = write
        self._tasks: set[asyncio.Task[None]] = set()
        self._stateless: dict[object, asyncio.Task[None]] = {}
        #: The client's opening messages, which are sent again when the gateway has lost the session.
        self._handshake: dict[str, tuple[bytes, Message]] = {}
        self._reopening = asyncio.Lock()
        self._listener: asyncio.Task[None] | None = None

    async def run(self, lines: AsyncIterator[bytes]) -> None:
        async for line in lines:
            if line.strip():
                await self._take(line)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=DRAIN_SECONDS)
        await cancel_and_wait(*self._tasks, *filter(None, [self._listener]))
        with suppress(TimeoutError):
            async with asyncio.timeout(RECONNECT_SECONDS):
                await self._hub.end_session()

    async def _take(self, line: bytes) -> None:
        message = protocol.read(line)
        if message is None:
            error = RpcError(protocol.PARSE_ERROR, "this line is not one JSON-RPC message")
            return self._write(protocol.response(None, error))
        params = message.params or {}
        if message.method in ("initialize", _INITIALIZED):
            # Awaited, so that whatever follows finds its session.
            self._handshake[message.method] = line, message
            await self._relay(line, message)
            if message.method == _INITIALIZED and self._listener is None:
                self._listener = asyncio.create_task(self._listen())
        elif message.method == "notifications/cancelled" and not self._hub.session:
            # In the stateless era, closing a request's stream is what cancels it.
            if task := self._stateless.get(repr(params.get("requestId"))):
                task.cancel()
        else:
            task = spawn(self._tasks, self._relay(line, message))
            if stateless_version(params):
                self._stateless[repr(message.id)] = task
                task.add_done_callback(lambda _: self._stateless.pop(repr(message.id), None))
        return None

    async def _relay(self, line: bytes, message: Message) -> None:
        """A request always gets an answer, or its client would wait for ever."""
        session = self._hub.session
        try:
            try:
                await self._exchange(line, message)
            except SessionEnded:
                # The gateway turned the message away unread, so sending it again repeats nothing.
                await self._reopen(session)
                await self._exchange(line, message)
        except Refusal as refusal:
            log.warning("%s", refusal)
            if message.method and message.id is not None:
                self._write(protocol.response(message.id, RpcError(protocol.INTERNAL_ERROR, str(refusal))))

    async def _exchange(self, line: bytes, message: Message) -> None:
        async with aclosing(self._hub.send(line, message)) as replies:
            async for data in replies:
                self._write(data)
                if (reply := protocol.read(data)) and reply.method is None:
                    return
        if message.method and message.id is not None:
            raise UpstreamFailed("the gateway closed the connection without an answer")

    async def _reopen(self, ended: dict[str, str]) -> None:
        async with self._reopening:
            if self._hub.session is ended:
                for line, message in self._handshake.values():
                    async for _ in self._hub.send(line, message):
                        pass

    async def _listen(self) -> None:
        while True:
            session = self._hub.session
            with suppress(Refusal):
                try:
                    async for data in self._hub.listen():
                        self._write(data)
                except SessionEnded:
                    await self._reopen(session)
            await asyncio.sleep(RECONNECT_SECONDS)

"""Where the messages of one request go: notifications and questions first, then the answer."""

import asyncio
from abc import ABC, abstractmethod
from contextlib import suppress

import msgspec

from tallygate.core import sse
from tallygate.core.errors import Refusal
from tallygate.doors.exchange import EVENT_STREAM, JSON, Exchange
from tallygate.doors.mcp.mail import Address, Mail

#: Beyond this, messages for a client that does not read are dropped. The answer never is.
MAX_BACKLOG_BYTES = 16 * 2**20
KEEP_ALIVE_SECONDS = 15


class Outlet(ABC):
    __slots__ = ("_backlog", "_bytes", "_flushing")

    def __init__(self) -> None:
        self._backlog: list[bytes] = []
        self._bytes = 0
        self._flushing: asyncio.Task[None] | None = None

    def send(self, message: bytes) -> None:
        """Never waits, so that a slow client cannot hold up the server's other requests."""
        if self._bytes < MAX_BACKLOG_BYTES:
            self._backlog.append(message)
            self._bytes += len(message)
            self._flushing = self._flushing or asyncio.create_task(self._flush())

    async def finish(self, status: int, answer: bytes) -> None:
        """A request that was cancelled has an empty answer."""
        while self._flushing:
            await asyncio.shield(self._flushing)
        await self._end(status, answer)

    async def _flush(self) -> None:
        try:
            while messages := self._backlog:
                self._backlog, self._bytes = [], 0
                await self._write(messages)
        finally:
            self._flushing = None

    @abstractmethod
    async def _write(self, messages: list[bytes]) -> None: ...

    @abstractmethod
    async def _end(self, status: int, answer: bytes) -> None: ...


class Response(Outlet):
    """Plain JSON, unless something is sent before the answer. An empty message keeps the stream alive."""

    __slots__ = ("_ended", "exchange")

    def __init__(self, exchange: Exchange) -> None:
        super().__init__()
        self.exchange = exchange
        self._ended = False

    @property
    def can_stream(self) -> bool:
        accept = self.exchange.headers.get(b"accept", b"")
        return b"text/event-stream" in accept or self.exchange.started

    async def open(self) -> None:
        await self.exchange.start(200, EVENT_STREAM)

    async def _write(self, messages: list[bytes]) -> None:
        if self.can_stream and not self._ended:
            if not self.exchange.started:
                await self.open()
            await self.exchange.write(b"".join(map(_event, messages)))

    async def _end(self, status: int, answer: bytes) -> None:
        self._ended = True
        if self.exchange.started:
            await self.exchange.end(_event(answer))
        elif answer:
            await self.exchange.respond(status, answer)
        else:
            await self.exchange.respond(202, b"", ())


class BatchResponse(Response):
    """Each answer leaves when it is ready, as an event or else in a JSON list, so that none pile up."""

    __slots__ = ()

    @property
    def can_stream(self) -> bool:
        return b"text/event-stream" in self.exchange.headers.get(b"accept", b"")

    async def close(self) -> None:
        self._ended = True
        if self.exchange.started:
            await self.exchange.end(b"" if self.can_stream else b"]")
        else:
            await self.exchange.respond(202, b"", ())

    async def _end(self, status: int, answer: bytes) -> None:
        if not answer:
            return
        if self.can_stream:
            await self._write([answer])
        elif self.exchange.started:
            await self.exchange.write(b"," + answer)
        else:
            await self.exchange.start(200, (JSON,))
            await self.exchange.write(b"[" + answer)


class Parcel(msgspec.Struct, array_like=True):
    """What a `Forwarder` mails. The last one has a status, and the answer as its one message."""

    messages: list[bytes]
    status: int | None = None


class Forwarder(Outlet):
    """Leads to a response that another request of the same client holds open."""

    __slots__ = ("_address", "_mail")

    def __init__(self, mail: Mail, address: Address) -> None:
        super().__init__()
        self._mail = mail
        self._address = address

    async def _write(self, messages: list[bytes]) -> None:
        await self._post(Parcel(messages))

    async def _end(self, status: int, answer: bytes) -> None:
        await self._post(Parcel([answer], status))

    async def _post(self, parcel: Parcel) -> None:
        """The other end gives up when it hears nothing."""
        with suppress(Refusal):
            await self._mail.post(self._address, msgspec.msgpack.encode(parcel))


class Nowhere(Outlet):
    """For the time between two requests of a client."""

    async def _write(self, messages: list[bytes]) -> None:
        pass

    async def _end(self, status: int, answer: bytes) -> None:
        pass


def _event(message: bytes) -> bytes:
    """A server's JSON keeps its bytes, and a carriage return in its white space would end the line."""
    return sse.write(message.replace(b"\r", b" "), b"message") if message else b":\n\n"

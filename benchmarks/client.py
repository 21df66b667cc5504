"""A keep-alive HTTP client, far cheaper than the gateways that it shares the cores with."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast

import httptools

from benchmarks.errors import BenchmarkError
from benchmarks.processes import LOOPBACK


@dataclass(frozen=True)
class Endpoint:
    port: int
    path: str
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[bytes, bytes]
    body: bytes
    seconds: float

    def checked_body(self) -> bytes:
        if self.status != 200:
            raise BenchmarkError(f"HTTP {self.status}: {self.body[:300].decode(errors='replace')}")
        return self.body

    def events(self) -> list[bytes]:
        """The data of each server-sent event. No gateway here spreads one over several lines."""
        return [line[5:].strip() for line in self.checked_body().splitlines() if line.startswith(b"data:")]


class Connection(asyncio.Protocol):
    """Carries one request at a time, and connects when it has to."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._port = endpoint.port
        self._head = (
            f"POST {endpoint.path} HTTP/1.1\r\nHost: {LOOPBACK}:{endpoint.port}\r\n"
            "Content-Type: application/json\r\n"
        ).encode() + header_lines(endpoint.headers)
        self._transport: asyncio.Transport | None = None
        self._complete: asyncio.Future[None] | None = None
        self._headers: dict[bytes, bytes] = {}
        self._parts: list[bytes] = []

    async def post(self, body: bytes, headers: bytes = b"") -> Reply:
        loop = asyncio.get_running_loop()
        if self._transport is None:
            await loop.create_connection(lambda: self, LOOPBACK, self._port)
        assert self._transport is not None
        self._headers, self._parts, self._complete = {}, [], loop.create_future()
        started = time.perf_counter()
        self._transport.writelines((self._head, headers, b"Content-Length: %d\r\n\r\n" % len(body), body))
        await self._complete
        seconds = time.perf_counter() - started
        return Reply(self._parser.get_status_code(), self._headers, b"".join(self._parts), seconds)

    async def close(self) -> None:
        if self._transport is not None:
            self._transport.abort()
            # The loop reports the loss on its next turn, and it must not land on a later connection.
            await asyncio.sleep(0)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._parser = httptools.HttpResponseParser(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        if self._complete is not None and not self._complete.done():
            self._complete.set_exception(BenchmarkError("the connection closed before the reply ended"))

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[name.lower()] = value

    def on_body(self, part: bytes) -> None:
        self._parts.append(part)

    def on_message_complete(self) -> None:
        if self._complete is not None and not self._complete.done():
            self._complete.set_result(None)


def header_lines(headers: Mapping[str, str]) -> bytes:
    return "".join(f"{name}: {value}\r\n" for name, value in headers.items()).encode()

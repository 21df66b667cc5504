"""The server side of HTTP/1.1, as far as the gateways need it."""

import asyncio
from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import cast

import httptools

_STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"


class Exchange(asyncio.Protocol):
    """One connection, and the request now on it."""

    def __init__(self, handle: Callable[["Exchange"], None]) -> None:
        self._handle = handle
        self._parser = httptools.HttpRequestParser(self)
        self._parts: list[bytes] = []
        self.method = self.path = self.body = b""

    def reply(self, body: bytes = b"", status: HTTPStatus = HTTPStatus.OK) -> None:
        head = b"HTTP/1.1 %d %b\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
        if not self._transport.is_closing():
            self._transport.writelines((head % (status, status.phrase.encode(), len(body)), body))

    def stream(self, frames: Sequence[bytes], gap_seconds: float) -> None:
        if gap_seconds:
            self._transport.write(_STREAM_HEAD)
            self._pace(frames, 0, gap_seconds)
        else:
            self._transport.write(b"".join((_STREAM_HEAD, *frames)))

    def _pace(self, frames: Sequence[bytes], index: int, gap_seconds: float) -> None:
        if self._transport.is_closing():
            return
        self._transport.write(frames[index])
        if index + 1 < len(frames):
            asyncio.get_running_loop().call_later(gap_seconds, self._pace, frames, index + 1, gap_seconds)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_message_begin(self) -> None:
        self.path, self._parts = b"", []

    def on_url(self, part: bytes) -> None:
        self.path += part

    def on_body(self, part: bytes) -> None:
        self._parts.append(part)

    def on_message_complete(self) -> None:
        self.method, self.body = self._parser.get_method(), b"".join(self._parts)
        self._handle(self)


def event(data: bytes, name: str = "") -> bytes:
    """One server-sent event in an HTTP chunk of its own, as providers send them."""
    lines = b"%bdata: %b\n\n" % (f"event: {name}\n".encode() if name else b"", data)
    return b"%x\r\n%b\r\n" % (len(lines), lines)


END_OF_STREAM = b"0\r\n\r\n"

"""Reads the one request that a connection to the proxy carries."""

import asyncio

import httptools
from yarl import URL

from tallygate.core.errors import Refusal, TooLarge
from tallygate.egress.addresses import web_url
from tallygate.sandbox.job import MB

MAX_REQUEST_BYTES = 16 * MB
REQUEST_SECONDS = 60
CHUNK_BYTES = 2**16


class Request:
    method: str
    url: URL

    def __init__(self) -> None:
        self.headers: dict[str, str] = {}
        #: For a tunnel, what was sent without waiting for it to open.
        self.body = bytearray()
        self._target = b""
        self._complete = False

    async def read(self, reader: asyncio.StreamReader) -> None:
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                self.method = await self._parse(reader)
            self.url = web_url(
                ("https://" if self.method == "CONNECT" else "") + self._target.decode("ascii")
            )
        except (httptools.HttpParserError, ValueError):
            raise Refusal("this is not a request for a web proxy") from None

    async def _parse(self, reader: asyncio.StreamReader) -> str:
        parser, size = httptools.HttpRequestParser(self), 0
        while not self._complete:
            if not (data := await reader.read(CHUNK_BYTES)):
                raise ConnectionResetError
            if (size := size + len(data)) > MAX_REQUEST_BYTES:
                raise TooLarge(f"the request is over {MAX_REQUEST_BYTES:,} bytes")
            try:
                parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                self.body += data[upgrade.args[0] :]
        return parser.get_method().decode()

    def on_message_begin(self) -> None:
        if self._complete:
            raise ValueError("a second request")

    def on_url(self, part: bytes) -> None:
        self._target += part

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.decode().lower()] = value.decode()

    def on_body(self, part: bytes) -> None:
        self.body += part

    def on_message_complete(self) -> None:
        self._complete = True

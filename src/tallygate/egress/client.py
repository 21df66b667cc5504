"""Sends requests over pooled connections. Every failure is an `UpstreamFailed` that names no address."""

import socket
from collections.abc import Mapping
from functools import lru_cache
from typing import Self

import aiohttp
from yarl import URL

from tallygate.core.errors import UpstreamFailed, UpstreamTimeout
from tallygate.egress.addresses import Reach

CONNECT_SECONDS = 10
MAX_REPLY_BYTES = 256 * 2**20

_url = lru_cache(maxsize=4096)(URL)


class Unreachable(UpstreamFailed):
    """No connection was made, so the upstream has seen nothing of the request."""

    code = "upstream_unreachable"


class Reply:
    """An open response. Leaving its `with` block early closes the connection, which stops the upstream."""

    __slots__ = ("_response", "headers", "status")

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response
        self.status = response.status
        self.headers: Mapping[str, str] = response.headers

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._response.content.is_eof():
            self._response.release()
        else:
            self._response.close()

    async def chunk(self) -> bytes:
        """All that has arrived and is unread, waiting if that is nothing. Empty at the end."""
        try:
            return await self._response.content.readany()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise _failure(error) from None

    async def read(self, limit: int = MAX_REPLY_BYTES) -> bytes:
        chunks, size = [], 0
        while not self._response.content.at_eof():
            chunks.append(await self.chunk())
            size += len(chunks[-1])
            if size > limit:
                raise UpstreamFailed(f"the upstream's reply is over {limit:,} bytes", code="reply_too_large")
        return b"".join(chunks)


class Egress:
    def __init__(self) -> None:
        # A pool for each reach, or a request could ride on a connection that it may not open.
        self._sessions: dict[Reach, aiohttp.ClientSession] = {}

    async def request(
        self,
        method: str,
        url: str,
        *,
        reach: Reach,
        headers: Mapping[str, str],
        body: bytes | None = None,
        timeout: float | None,
    ) -> Reply:
        """Returns once the headers arrive. `timeout` bounds each silence of the upstream, in seconds."""
        session = self._sessions.get(reach) or self._open(reach)
        try:
            return Reply(
                await session.request(
                    method,
                    _url(url),
                    headers=headers,
                    data=body,
                    timeout=_timeouts(timeout),
                    allow_redirects=False,
                )
            )
        except (aiohttp.ClientError, TimeoutError) as error:
            raise _failure(error) from None

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _open(self, reach: Reach) -> aiohttp.ClientSession:
        def checked_socket(target: aiohttp.AddrInfoType) -> socket.socket:
            family, kind, protocol, _, address = target
            reach.check(str(address[0]))
            return socket.socket(family, kind, protocol)

        self._sessions[reach] = aiohttp.ClientSession(
            # Shorter than the five seconds after which common servers drop an idle connection.
            connector=aiohttp.TCPConnector(limit=0, socket_factory=checked_socket, keepalive_timeout=4),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._sessions[reach]


@lru_cache(maxsize=64)
def _timeouts(silence: float | None) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS, sock_read=silence)


def _failure(error: Exception) -> UpstreamFailed:
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | aiohttp.InvalidURL):
        return Unreachable(f"the upstream could not be reached ({type(error).__name__})")
    if isinstance(error, TimeoutError):
        return UpstreamTimeout("the upstream did not answer in time")
    return UpstreamFailed("the connection to the upstream broke")

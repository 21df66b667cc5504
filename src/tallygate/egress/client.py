"""Sends requests over pooled connections. A failure is `Denied` or `UpstreamFailed`, and names no address."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import ExitStack
from functools import lru_cache
from typing import Self

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from tallygate.core.errors import UpstreamFailed, UpstreamTimeout
from tallygate.egress import redirects
from tallygate.egress.addresses import Denied, Reach, web_url
from tallygate.egress.connections import Dialer, connector, dial, system_dialer
from tallygate.egress.redirects import MAX_REDIRECTS, Hop
from tallygate.egress.silence import Silence

CONNECT_SECONDS = 10
MAX_REPLY_BYTES = 256 * 2**20

#: The system's resolver raises UnicodeError for a name with an empty or overlong label.
_BEFORE_SENDING = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.InvalidURL,
    UnicodeError,
)
_url = lru_cache(maxsize=4096)(web_url)


class Unreachable(UpstreamFailed):
    """No connection was made, so the upstream has seen nothing of the request."""

    code = "upstream_unreachable"


class Reply:
    """An open response. Leaving its `with` block early closes the connection, which stops the upstream."""

    __slots__ = ("_response", "_silence", "headers", "status")

    def __init__(self, response: aiohttp.ClientResponse, timeout: float | None) -> None:
        self._response = response
        self._silence = Silence.take_over(response, timeout)
        self.status = response.status
        self.headers: Mapping[str, str] = response.headers

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._silence:
            self._silence.stop()
        if self._response.content.is_eof():
            self._response.release()
        else:
            self._response.close()

    async def chunk(self) -> bytes:
        """All that has arrived and is unread, waiting if that is nothing. Empty at the end."""
        if silence := self._silence:
            silence.since = time.monotonic()
        try:
            return await self._response.content.readany()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise _failure(error) from None
        finally:
            if silence:
                silence.since = None

    async def read(self, limit: int = MAX_REPLY_BYTES) -> bytes:
        chunks, size = [], 0
        while not self._response.content.at_eof():
            chunks.append(await self.chunk())
            size += len(chunks[-1])
            if size > limit:
                # The error keeps this frame alive until the collector next runs, which may be long.
                chunks.clear()
                raise UpstreamFailed(f"the upstream's reply is over {limit:,} bytes", code="reply_too_large")
        return b"".join(chunks)


class Egress:
    def __init__(self, resolver: AbstractResolver | None = None, dialer: Dialer = system_dialer) -> None:
        self._resolver = resolver
        self._dialer = dialer
        # A pool for each reach, or a request could ride on a connection that it may not open.
        self._sessions: dict[Reach, aiohttp.ClientSession] = {}

    def connect_through(self, resolver: AbstractResolver, dialer: Dialer) -> None:
        """Only before the first request, since a pool keeps those that it was opened with."""
        self._resolver, self._dialer = resolver, dialer

    async def request(
        self,
        method: str,
        url: str,
        *,
        reach: Reach,
        headers: Mapping[str, str],
        body: bytes | None = None,
        timeout: float | None,
        follow_redirects: bool = False,
    ) -> Reply:
        """Returns once the headers arrive. `timeout` bounds each silence of the upstream, in seconds.

        A 307 or 308 within the origin is always followed. With `follow_redirects`, a GET follows the
        others too. A redirect that is not followed is returned as the reply.
        """
        try:
            target = _url(url)
        except ValueError:
            raise Unreachable("the upstream's URL is not a web address") from None
        reply = await self._send(method, target, reach, headers, body, timeout)
        if reply.status not in redirects.STATUSES:
            return reply
        roaming = follow_redirects and method == "GET" and body is None
        return await self._follow(reply, method, Hop(target, reach, headers), body, timeout, roaming)

    async def connect(
        self, host: str, port: int, *, reach: Reach
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """A bare connection, for a tunnel."""
        resolver = self._resolver or aiohttp.ThreadedResolver()
        try:
            connection = await dial(host, port, reach, resolver, self._dialer, CONNECT_SECONDS)
        except (OSError, UnicodeError) as error:
            raise Unreachable(f"the upstream could not be reached ({type(error).__name__})") from None
        return await asyncio.open_connection(sock=connection)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _follow(
        self, reply: Reply, method: str, first: Hop, body: bytes | None, timeout: float | None, roaming: bool
    ) -> Reply:
        hop, followed = first, 0
        try:
            while reply.status in redirects.STATUSES and (location := reply.headers.get("location")):
                with ExitStack() as closing:
                    closing.enter_context(reply)
                    following = redirects.next_hop(hop, reply.status, location, roaming=roaming)
                    if following is None:
                        closing.pop_all()
                        break
                hop, followed = following, followed + 1
                if followed > MAX_REDIRECTS:
                    raise UpstreamFailed(
                        f"the upstream redirected more than {MAX_REDIRECTS} times", code="bad_redirect"
                    )
                reply = await self._send(method, hop.url, hop.reach, hop.headers, body, timeout)
        except Denied:
            raise redirects.out_of_reach(first.reach) from None
        return reply

    async def _send(
        self,
        method: str,
        url: URL,
        reach: Reach,
        headers: Mapping[str, str],
        body: bytes | None,
        timeout: float | None,
    ) -> Reply:
        session = self._sessions.get(reach) or self._open(reach)
        try:
            return Reply(
                await session.request(
                    method, url, headers=headers, data=body, timeout=_timeouts(timeout), allow_redirects=False
                ),
                timeout,
            )
        except (aiohttp.ClientError, TimeoutError, UnicodeError) as error:
            raise _failure(error) from None

    def _open(self, reach: Reach) -> aiohttp.ClientSession:
        self._sessions[reach] = aiohttp.ClientSession(
            connector=connector(reach, self._resolver or aiohttp.ThreadedResolver(), self._dialer),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._sessions[reach]


@lru_cache(maxsize=64)
def _timeouts(silence: float | None) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS, sock_read=silence)


def _failure(error: Exception) -> UpstreamFailed:
    # aiohttp raises one and the same object for every closed reply, which would keep each reader's frames.
    error.__traceback__ = None
    if isinstance(error, _BEFORE_SENDING):
        return Unreachable(f"the upstream could not be reached ({type(error).__name__})")
    if isinstance(error, TimeoutError):
        return UpstreamTimeout("the upstream did not answer in time")
    return UpstreamFailed("the connection to the upstream broke")

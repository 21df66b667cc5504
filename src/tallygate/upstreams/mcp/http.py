"""Streamable HTTP."""

import asyncio
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from tallygate.core import sse
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.egress import Egress, Reply, Unreachable
from tallygate.upstreams.credentials import Lease
from tallygate.upstreams.mcp import protocol
from tallygate.upstreams.mcp.protocol import MAX_MESSAGE_BYTES, Id, Lost, Message
from tallygate.upstreams.mcp.transport import Hear, SessionEnded, TurnedAway, Unauthorized
from tallygate.upstreams.target import Target

#: For a message that needs no answer.
SEND_SECONDS = 10
#: The least wait before the rest of a stream is asked for. The server may name a longer one.
RESUME_PAUSE_SECONDS = 0.25

SESSION_ID = "mcp-session-id"
VERSION = "mcp-protocol-version"
_POST = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
_GET = {"accept": "text/event-stream"}
_MAY_HAVE_ACTED = (302, 303, 408, 499)
_EVENT_ID = re.compile(rb"^id: ?([\x20-\x7e]+)$", re.MULTILINE)
_RETRY = re.compile(rb"^retry: ?([0-9]{1,9})$", re.MULTILINE)


class _Bookmark:
    """Where a stream has got to. It outlasts a connection that brings no event."""

    last_event = ""
    pause = RESUME_PAUSE_SECONDS

    def advance(self, block: bytes) -> None:
        if ids := _EVENT_ID.findall(block):
            self.last_event = ids[-1].decode()
        if pauses := _RETRY.findall(block):
            self.pause = max(int(pauses[-1]) / 1000, RESUME_PAUSE_SECONDS)


class Http:
    def __init__(self, target: Target, egress: Egress) -> None:
        self._url = target.spec.url or ""
        self._reach = target.reach
        self._egress = egress
        #: The session's id and revision, which go with every request of the session-based era.
        self.session: dict[str, str] = {}

    async def exchange(
        self, id: Id, body: bytes, headers: Mapping[str, str], lease: Lease, hear: Hear
    ) -> Message:
        try:
            with await self._request("POST", {**_POST, **headers}, lease, body) as reply:
                if not self.session and SESSION_ID in reply.headers and VERSION not in headers:
                    self.session[SESSION_ID] = reply.headers[SESSION_ID]
                if reply.status == 200 and _is_stream(reply):
                    return await self._follow(reply, id, lease, hear)
                return await self._answer(reply, id, lease)
        except Unreachable as failure:
            # Only the host and port, since the rest of a URL may be a secret.
            failure.hint = failure.hint or f"check that it is running at {urlsplit(self._url).netloc}"
            raise
        except (TurnedAway, Lost):
            raise
        except UpstreamFailed as failure:
            raise Lost(failure.message, code=failure.code) from None

    async def send(self, body: bytes, lease: Lease) -> None:
        with await self._request("POST", _POST, lease, body, SEND_SECONDS) as reply:
            await reply.read(MAX_MESSAGE_BYTES)

    async def listen(self, lease: Lease, hear: Hear, opened: asyncio.Event) -> bool:
        """Reads the stream that belongs to no request, until it ends. False if the server has none."""
        with await self._request("GET", _GET, lease) as reply:
            opened.set()
            if reply.status == 200 and _is_stream(reply):
                await _read_stream(reply, None, lease, hear, _Bookmark())
                return True
            # 409: another worker has the session's one stream for now.
            return reply.status in (401, 409) or reply.status >= 500

    async def end_session(self, lease: Lease) -> None:
        if SESSION_ID in self.session:
            (await self._request("DELETE", {}, lease, timeout=SEND_SECONDS)).close()

    async def close(self) -> None:
        """Connections belong to `egress`."""

    async def _request(
        self,
        method: str,
        headers: Mapping[str, str],
        lease: Lease,
        body: bytes | None = None,
        timeout: float | None = None,
    ) -> Reply:
        headers = {**headers, **self.session, **lease.headers_for(method)}
        return await self._egress.request(
            method, self._url, reach=self._reach, headers=headers, body=body, timeout=timeout
        )

    async def _answer(self, reply: Reply, id: Id, lease: Lease) -> Message:
        status = reply.status
        if status == 401:
            raise Unauthorized(lease)
        body = lease.redact(await reply.read(MAX_MESSAGE_BYTES))
        message = protocol.read(body)
        unknown_method = message and message.error and message.error.code == protocol.METHOD_NOT_FOUND
        # Servers built on the TypeScript SDK's examples answer 400 where the specification says 404.
        ended = (status == 404 and not unknown_method) or (status == 400 and b"session" in body.lower())
        if ended and SESSION_ID in self.session:
            raise SessionEnded
        if message and message.id == id and (status == 200 or (message.error and status < 500)):
            return message
        if 300 <= status < 500 and status not in _MAY_HAVE_ACTED:
            hint = "check the path in its 'url', which often ends in /mcp" if status in (404, 405) else None
            raise TurnedAway(f"the server answered with HTTP status {status}", hint=hint)
        raise Lost(f"the server's reply (HTTP status {status}) is not an MCP response", code="bad_reply")

    async def _follow(self, reply: Reply, id: Id, lease: Lease, hear: Hear) -> Message:
        """A session's server may close a stream early. Asking for the rest does not repeat the request."""
        place = _Bookmark()
        found = await _read_stream(reply, id, lease, hear, place)
        while found is None and place.last_event and SESSION_ID in self.session:
            await asyncio.sleep(place.pause)
            try:
                with await self._request("GET", {**_GET, "last-event-id": place.last_event}, lease) as rest:
                    if not (rest.status == 200 and _is_stream(rest)):
                        break
                    found = await _read_stream(rest, id, lease, hear, place)
            except Refusal:
                break
        if found is None:
            raise Lost("the server's stream ended before its reply")
        return found


def _is_stream(reply: Reply) -> bool:
    return reply.headers.get("content-type", "").startswith("text/event-stream")


async def _read_stream(
    reply: Reply, id: Id | None, lease: Lease, hear: Hear, place: _Bookmark
) -> Message | None:
    """The response to `id`, unless the stream ends first."""
    framer, found = sse.Framer(), None
    while chunk := await reply.chunk():
        block = framer.feed(chunk)
        for event in sse.events(block):
            single = protocol.read(data := lease.redact(event.data))
            for message in (single,) if single else protocol.read_batch(data):
                if message.method:
                    hear(message)
                elif id is not None and message.id == id:
                    found = message
            if found:
                return found
        place.advance(block)
    return None

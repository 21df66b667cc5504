"""One HTTP request and its response, straight on ASGI. The doors cannot afford a framework's objects."""

import math
from collections.abc import Sequence

from starlette.types import Receive, Scope, Send

from tallygate.core import jsonio
from tallygate.core.errors import OverLimit, Refusal, TooLarge

Headers = Sequence[tuple[bytes, bytes]]

MAX_BODY_BYTES = 64 * 2**20
JSON = (b"content-type", b"application/json")
EVENT_STREAM = (
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
)


class ClientLeft(Exception):
    """The client hung up before its request was complete."""


class Exchange:
    __slots__ = ("_receive", "_send", "headers", "marks", "scope", "started")

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope = scope
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        #: The status line has gone out, so a failure can only be reported inside the stream.
        self.started = False
        #: Headers that the response gets, whatever it turns out to be.
        self.marks: Headers = ()
        self._receive = receive
        self._send = send

    async def body(self, limit: int = MAX_BODY_BYTES) -> bytes:
        if self.headers.get(b"content-encoding", b"identity") != b"identity":
            raise Refusal("compressed request bodies are not accepted", hint="leave out Content-Encoding")
        chunks, size = [], 0
        declared = int(self.headers.get(b"content-length", 0))
        while max(size, declared) <= limit:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise ClientLeft
            chunks.append(message["body"])
            size += len(chunks[-1])
            if size <= limit and not message.get("more_body"):
                return b"".join(chunks)
        raise TooLarge(f"the request body is over the limit of {limit / 2**20:g} MiB")

    async def respond(self, status: int, body: bytes, headers: Headers = (JSON,)) -> None:
        await self.start(status, [*headers, (b"content-length", b"%d" % len(body))])
        await self.end(body)

    async def refuse(self, refusal: Refusal) -> None:
        """In the gateway's own form, for a door whose protocol has none."""
        body = jsonio.encode({"error": {"code": refusal.code, "message": str(refusal)}})
        await self.respond(refusal.status, body, refusal_headers(refusal))

    async def start(self, status: int, headers: Headers) -> None:
        self.started = True
        headers = [*headers, *self.marks] if self.marks else headers
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, data: bytes) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": True})

    async def end(self, data: bytes = b"") -> None:
        await self._send({"type": "http.response.body", "body": data})

    async def hung_up(self) -> None:
        """Returns when the client leaves or the response ends. Call it only after `body`."""
        while (await self._receive())["type"] != "http.disconnect":
            pass


def refusal_headers(refusal: Refusal) -> list[tuple[bytes, bytes]]:
    if isinstance(refusal, OverLimit):
        return [JSON, (b"retry-after", b"%d" % math.ceil(refusal.retry_after))]
    if refusal.status == 401:
        return [JSON, (b"www-authenticate", b"Bearer")]
    return [JSON]

"""Turns Bedrock's binary event stream into the server-sent events of Messages."""

import struct
from typing import Any

import msgspec

from tallygate.core import jsonio, sse
from tallygate.core.errors import UpstreamFailed
from tallygate.egress import Reply
from tallygate.upstreams.providers.replies import messages_error, retyped

_STATUSES = {"validationException": 400, "throttlingException": 429, "serviceUnavailableException": 503}


class _Chunk(msgspec.Struct):
    event: bytes = msgspec.field(name="bytes")


class _Event(msgspec.Struct):
    type: str = ""


class _Failure(msgspec.Struct):
    message: str = ""


class EventStream:
    def __init__(self, reply: Reply) -> None:
        from botocore.eventstream import EventStreamBuffer, ParserError

        self.status = reply.status
        self.headers = retyped(reply, "text/event-stream")
        self._reply = reply
        self._frames = EventStreamBuffer()
        self._damage = (ParserError, struct.error, KeyError, ValueError, *jsonio.UNREADABLE)

    async def chunk(self) -> bytes:
        while data := await self._reply.chunk():
            self._frames.add_data(data)
            try:
                if events := b"".join(map(_as_sse, self._frames)):
                    return events
            except self._damage:
                raise UpstreamFailed("the provider's event stream is damaged") from None
        return b""

    async def read(self) -> bytes:
        raise UpstreamFailed("the provider sent a stream that was not asked for")

    def close(self) -> None:
        self._reply.close()


def _as_sse(frame: Any) -> bytes:
    headers = frame.headers
    if headers.get(":message-type") != "event":
        kind = headers.get(":exception-type") or headers.get(":error-code")
        message = headers.get(":error-message") or msgspec.json.decode(frame.payload, type=_Failure).message
        error = messages_error(_STATUSES.get(kind, 500), f"{kind}: {message}")
        return sse.write(jsonio.encode(error), b"error")
    if headers.get(":event-type") != "chunk":
        return b""
    event = msgspec.json.decode(frame.payload, type=_Chunk).event
    name = msgspec.json.decode(event, type=_Event).type
    return sse.write(event, name.encode()) if name.isidentifier() else b""

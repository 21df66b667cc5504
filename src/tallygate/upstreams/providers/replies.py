"""A provider's reply, whether it is passed on as it comes or had to be put in the API's own form."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Protocol

from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.egress import Reply

MAX_ERROR_BYTES = 2**20

_TO_CALLER = [
    (name, name.encode())
    for name in (
        "content-type",
        "request-id",
        "x-request-id",
        "retry-after",
        "retry-after-ms",
        "x-should-retry",
    )
]
_MESSAGES_ERRORS = {
    400: "invalid_request_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    503: "overloaded_error",
}


class Response(Protocol):
    status: int
    headers: Mapping[str, str]

    async def chunk(self) -> bytes: ...

    async def read(self) -> bytes: ...

    def close(self) -> None: ...


class Rewritten:
    """A reply that has been read, with another JSON body."""

    def __init__(self, reply: Reply, body: Json, headers: Mapping[str, str] | None = None) -> None:
        """`headers` are added where the reply has none of that name."""
        self.status = reply.status
        self.headers: Mapping[str, str] = {**(headers or {}), **retyped(reply, "application/json")}
        self._unread = jsonio.encode(body)

    async def chunk(self) -> bytes:
        body, self._unread = self._unread, b""
        return body

    read = chunk

    def close(self) -> None:
        self._unread = b""


def retyped(reply: Reply, content_type: str) -> Mapping[str, str]:
    return {name.lower(): value for name, value in reply.headers.items()} | {"content-type": content_type}


async def read_object(reply: Reply) -> Json:
    """Google puts an error in a list. Empty for what is not JSON, such as a proxy's page."""
    with reply:
        body = await reply.read(MAX_ERROR_BYTES)
    with suppress(Refusal):
        match jsonio.parse(body):
            case dict(found) | [dict(found), *_]:
                return found
    return {}


def messages_error(status: int, message: object) -> Json:
    error = {
        "type": _MESSAGES_ERRORS.get(status, "api_error"),
        "message": str(message or f"the provider answered {status}"),
    }
    return {"type": "error", "error": error}


def headers_for_caller(reply: Response) -> list[tuple[bytes, bytes]]:
    headers = reply.headers
    return [(raw, headers[name].encode(errors="replace")) for name, raw in _TO_CALLER if name in headers]

"""The words and messages of MCP, which both sides of the hub use."""

import re
from contextlib import suppress
from importlib.metadata import version
from typing import Annotated, Any

import msgspec
from msgspec import Raw

from tallygate.core import jsonio
from tallygate.core.errors import Refusal, UpstreamFailed

STATELESS = "2026-07-28"
#: Newest first.
SESSION_BASED = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
#: The one revision in which a peer may send several messages as a list.
BATCHING = "2025-03-26"
IDENTITY = {"name": "tallygate", "version": version("tallygate")}

META = "io.modelcontextprotocol/"
VERSION = META + "protocolVersion"
CAPABILITIES = META + "clientCapabilities"
CLIENT_INFO = META + "clientInfo"
SERVER_INFO = META + "serverInfo"
LOG_LEVEL = META + "logLevel"
SUBSCRIPTION = META + "subscriptionId"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
RESOURCE_NOT_FOUND = -32002
HEADER_MISMATCH = -32020
MISSING_CAPABILITY = -32021
UNSUPPORTED_VERSION = -32022
URL_ELICITATION_REQUIRED = -32042

#: The member of `params` that names what a request is about.
SUBJECTS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
#: What a server may ask a client for, and the capability that each needs.
INPUTS = {"elicitation/create": "elicitation", "sampling/createMessage": "sampling", "roots/list": "roots"}

MAX_MESSAGE_BYTES = 64 * 2**20
MAX_BATCH = 100

Id = int | str
#: A result's members. Those from an upstream are `Raw`: they keep their bytes and are never parsed.
Result = dict[str, Any]


class RpcError(Exception):
    """A JSON-RPC error: a definite answer, as opposed to a failure to get one."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data

    def body(self) -> jsonio.Json:
        error = {"code": self.code, "message": self.message}
        return error if self.data is None else {**error, "data": self.data}


class Lost(UpstreamFailed):
    """The request may have reached the server, and no answer came. After any other refusal, it did not."""

    code = "reply_lost"


class Fault(msgspec.Struct):
    code: int
    message: str = ""
    data: Any = None


class Message(msgspec.Struct):
    id: Id | None = None
    method: str | None = None
    params: jsonio.Json | None = None
    result: dict[str, Raw] | None = None
    error: Fault | None = None

    def outcome(self) -> Result:
        if self.error:
            raise RpcError(self.error.code, self.error.message, self.error.data)
        if self.result is None:
            raise Lost("the server's reply has neither a result nor an error", code="bad_reply")
        return self.result


_decode = msgspec.json.Decoder(Message).decode
_decode_batch = msgspec.json.Decoder(Annotated[list[Message], msgspec.Meta(max_length=MAX_BATCH)]).decode
#: An escaped backslash, a surrogate pair, or else half of a pair, which is captured.
_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def read(data: bytes) -> Message | None:
    """None for anything that is not a JSON-RPC message."""
    with suppress(ValueError, RecursionError):
        return _decode(data)
    # A JavaScript server that shortens a text may cut a character in half.
    with suppress(ValueError, RecursionError):
        return _decode(_ESCAPES.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], data))
    return None


def read_batch(data: bytes) -> list[Message]:
    """Empty for anything that is not a list of messages."""
    with suppress(ValueError, RecursionError):
        return list(_decode_batch(data))
    return []


def member(result: Result, name: str) -> Any:
    """One member of a result, parsed."""
    value = result.get(name)
    try:
        return jsonio.parse(bytes(value), f"the server's {name!r}") if type(value) is Raw else value
    except Refusal as refusal:
        raise Lost(refusal.message, code="bad_reply") from None


def request(id: Id, method: str, params: jsonio.Json) -> bytes:
    return jsonio.encode({"jsonrpc": "2.0", "id": id, "method": method, "params": params})


def notification(method: str, params: jsonio.Json) -> bytes:
    return jsonio.encode({"jsonrpc": "2.0", "method": method, "params": params})


def response(id: Id | None, answer: Result | Raw | RpcError) -> bytes:
    if isinstance(answer, RpcError):
        return jsonio.encode({"jsonrpc": "2.0", "id": id, "error": answer.body()})
    return jsonio.encode({"jsonrpc": "2.0", "id": id, "result": answer})

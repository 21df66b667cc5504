"""MCP over Streamable HTTP, for clients of the stateless revision and of the session-based ones."""

import functools
from http import HTTPStatus

import msgspec

from benchmarks.catalog import TOOLS, Json, definitions
from benchmarks.mock.http import Exchange

STATELESS_REVISION = "2026-07-28"
SESSION_REVISION = "2025-11-25"
META = "io.modelcontextprotocol/"

_INFO = {"name": "mock", "version": "1"}
_CAPABILITIES: Json = {"tools": {}}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}


class _Request(msgspec.Struct):
    method: str
    id: int | str | None = None
    params: Json = {}


_decode = msgspec.json.Decoder(_Request).decode


def answer(exchange: Exchange) -> None:
    request = _decode(exchange.body)
    if request.id is None:
        exchange.reply(status=HTTPStatus.ACCEPTED)
        return
    stateless = META + "protocolVersion" in request.params.get("_meta", ())
    result = _result(request, exchange.path)
    envelope = {"jsonrpc": "2.0", "id": request.id}
    if result is None:
        error = {"error": {"code": -32601, "message": "Method not found"}}
        status = HTTPStatus.NOT_FOUND if stateless else HTTPStatus.OK
        exchange.reply(msgspec.json.encode(envelope | error), status)
        return
    if stateless:
        result |= {"resultType": "complete"} | ({} if request.method == "tools/call" else _UNCACHED)
    exchange.reply(msgspec.json.encode(envelope | {"result": result}))


def _result(request: _Request, path: bytes) -> Json | None:
    match request.method:
        case "tools/call":
            text = TOOLS[request.params["name"]].answer(request.params["arguments"])
            return {"content": [{"type": "text", "text": text}], "isError": False}
        case "tools/list":
            return {"tools": _listing(int(path.rpartition(b"/")[2]))}
        case "server/discover":
            versions = [STATELESS_REVISION, SESSION_REVISION]
            meta = {META + "serverInfo": _INFO}
            return {"supportedVersions": versions, "capabilities": _CAPABILITIES, "_meta": meta}
        case "initialize":
            version = request.params["protocolVersion"]
            return {"protocolVersion": version, "capabilities": _CAPABILITIES, "serverInfo": _INFO}
        case "ping":
            return {}
    return None


@functools.cache
def _listing(count: int) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(definitions(count)))

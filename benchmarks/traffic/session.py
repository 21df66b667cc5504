"""The client side of MCP: the stateless revision where a gateway has it, and a session otherwise."""

import itertools
from typing import TypeVar

import msgspec

from benchmarks.catalog import Json
from benchmarks.client import Connection, Reply, header_lines
from benchmarks.errors import BenchmarkError, expect
from benchmarks.mock.mcp import META, SESSION_REVISION, STATELESS_REVISION

Result = TypeVar("Result")

_CLIENT = {"name": "benchmarks", "version": "1"}
_ACCEPT = {"Accept": "application/json, text/event-stream"}
_STATELESS_META = {
    META + "protocolVersion": STATELESS_REVISION,
    META + "clientCapabilities": {},
    META + "clientInfo": _CLIENT,
}


class _Response(msgspec.Struct):
    id: int | None = None
    result: msgspec.Raw = msgspec.Raw()
    error: Json | None = None


_decode = msgspec.json.Decoder(_Response).decode


class Session:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._ids = itertools.count(1)
        self._stateless = True
        self._headers = _ACCEPT | {"MCP-Protocol-Version": STATELESS_REVISION}

    async def open(self) -> None:
        if await self._offers_stateless():
            return
        self._stateless, self._headers = False, dict(_ACCEPT)
        hello = {"protocolVersion": SESSION_REVISION, "capabilities": {}, "clientInfo": _CLIENT}
        result, reply = await self.request("initialize", hello, dict)
        self._headers["MCP-Protocol-Version"] = result["protocolVersion"]
        if session_id := reply.headers.get(b"mcp-session-id"):
            self._headers["Mcp-Session-Id"] = session_id.decode()
        notice = msgspec.json.encode({"jsonrpc": "2.0", "method": "notifications/initialized"})
        await self._connection.post(notice, header_lines(self._headers))

    async def request(self, method: str, params: Json, shape: type[Result]) -> tuple[Result, Reply]:
        headers, number = self._headers, next(self._ids)
        if self._stateless:
            headers = headers | {"Mcp-Method": method}
            if "name" in params:
                headers["Mcp-Name"] = params["name"]
            params = params | {"_meta": _STATELESS_META}
        body = msgspec.json.encode({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        reply = await self._connection.post(body, header_lines(headers))
        streamed = reply.headers.get(b"content-type", b"").startswith(b"text/event-stream")
        response = _decode(b"".join(reply.events()[-1:]) if streamed else reply.checked_body())
        expect("error", response.error, None)
        expect("id", response.id, number)
        return msgspec.json.decode(response.result, type=shape), reply

    async def _offers_stateless(self) -> bool:
        try:
            result, _ = await self.request("server/discover", {}, dict)
        except (BenchmarkError, msgspec.DecodeError):
            return False
        return STATELESS_REVISION in result.get("supportedVersions", ())

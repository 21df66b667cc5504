"""As much of an MCP server over Streamable HTTP as offering tools takes."""

from abc import ABC, abstractmethod

from starlette.requests import Request
from starlette.responses import Response

from tallygate.core import jsonio, sse
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.demo import web
from tallygate.upstreams.mcp import protocol
from tallygate.upstreams.mcp.protocol import RpcError

_TOOLS_CHANGED = protocol.notification("notifications/tools/list_changed", {})
_GREETING = {
    "protocolVersion": protocol.SESSION_BASED[0],
    "capabilities": {"tools": {"listChanged": True}},
    "serverInfo": {"name": "sample", "version": "1"},
}


class Silence(Exception):
    """The call is never to be answered."""


class ToolServer(ABC):
    def __init__(self) -> None:
        self._listed = self.definitions()

    @abstractmethod
    def definitions(self) -> list[Json]: ...

    @abstractmethod
    def admit(self, request: Request, tool: str | None) -> Json:
        """What is known of the caller. `tool` is None unless the request is a call."""

    @abstractmethod
    def call(self, tool: str, params: Json, caller: Json) -> Json | Response:
        """A `Refusal` becomes the tool's own error."""

    async def serve(self, request: Request) -> Response:
        message = protocol.read(await web.body(request))
        if message is None:
            raise Refusal("the request body is not a JSON-RPC message")
        params = message.params or {}
        tool = str(params.get("name")) if message.method == "tools/call" else None
        caller = self.admit(request, tool)
        if message.id is None:
            return Response(status_code=202)
        try:
            answer = self.call(tool, params, caller) if tool else self._describe(message.method)
        except Silence:
            # With the body read, the next thing to arrive is the caller's hanging up.
            await request.receive()
            return Response(status_code=504)
        except Refusal as refusal:
            answer = result_of(refusal.message) | {"isError": True}
        if isinstance(answer, Response):
            return answer
        # It keeps no stream open, so a change is announced with the next answer.
        notices = [_TOOLS_CHANGED] if self._listed != self.definitions() else []
        events = map(sse.write, [*notices, protocol.response(message.id, answer)])
        return Response(b"".join(events), media_type="text/event-stream")

    def _describe(self, method: str | None) -> Json | RpcError:
        match method:
            case "initialize":
                return _GREETING
            case "ping":
                return {}
            case "tools/list":
                self._listed = self.definitions()
                return {"tools": self._listed}
        return RpcError(protocol.METHOD_NOT_FOUND, "there is no such method")


def result_of(data: object) -> Json:
    text = data if isinstance(data, str) else jsonio.encode(data).decode()
    result = {"content": [{"type": "text", "text": text}]}
    return result | {"structuredContent": data} if isinstance(data, dict) else result

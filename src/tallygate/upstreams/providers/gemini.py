"""Gemini, through its OpenAI-compatible API. `models.dialects.chat` reads its usage."""

from collections import Counter

from tallygate.core import jsonio, sse
from tallygate.egress import Reply
from tallygate.upstreams.providers.endpoint import Misconfigured, OpenAI, Outgoing
from tallygate.upstreams.providers.replies import Response, Rewritten, read_object


class Gemini(OpenAI):
    paths = ("/chat/completions", "/embeddings")
    _refusing = (401, 403)

    def _base(self, given: str) -> str:
        return given or "https://generativelanguage.googleapis.com/v1beta/openai"

    async def _receive(self, request: Outgoing, reply: Reply) -> Response:
        if reply.status < 400:
            return _Numbered(reply) if "event-stream" in reply.headers.get("content-type", "") else reply
        error = (await read_object(reply)).get("error")
        error = error if isinstance(error, dict) else {}
        message = str(error.get("message") or f"the provider answered {reply.status}")
        # It answers a wrong key with a 400.
        if reply.status == 400 and "API key" in message:
            raise Misconfigured(self.name, "refused the gateway's key")
        kind = "invalid_request_error" if reply.status < 500 else "server_error"
        return Rewritten(
            reply, {"error": {"message": message, "type": kind, "param": None, "code": error.get("status")}}
        )


class _Numbered:
    """Gemini streams each tool call whole, with no index or always 0, so they would be taken for one call."""

    def __init__(self, reply: Reply) -> None:
        self.status, self.headers = reply.status, reply.headers
        self._reply = reply
        self._frame = sse.Framer().feed
        self._calls: Counter[str] = Counter()

    async def chunk(self) -> bytes:
        while data := await self._reply.chunk():
            if block := self._frame(data):
                return b"".join(map(self._number, sse.events(block))) if b'"tool_calls"' in block else block
        return b""

    async def read(self) -> bytes:
        return await self._reply.read()

    def close(self) -> None:
        self._reply.close()

    def _number(self, event: sse.Event) -> bytes:
        if b'"tool_calls"' not in event.data:
            return sse.write(event.data)
        chunk = jsonio.parse_object(event.data, "an event from the provider")
        choices = chunk.get("choices")
        for choice in choices if isinstance(choices, list) else ():
            match choice:
                case {"delta": {"tool_calls": list(calls)}}:
                    self._number_calls(str(choice.get("index") or 0), calls)
        return sse.write(jsonio.encode(chunk))

    def _number_calls(self, choice: str, calls: list[object]) -> None:
        for call in calls:
            match call:
                case {"function": {"name": name}} if name:
                    self._calls[choice] += 1
            if isinstance(call, dict):
                call["index"] = max(self._calls[choice] - 1, 0)

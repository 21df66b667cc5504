"""Gemini, through its OpenAI-compatible API. `models.dialects.chat` reads its usage."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import takewhile

from tallygate.core import jsonio, sse
from tallygate.core.jsonio import Json
from tallygate.egress import Egress, Reply
from tallygate.upstreams.providers.endpoint import Misconfigured, OpenAI, Outgoing
from tallygate.upstreams.providers.replies import Response, Rewritten, read_object

#: What Google says to send with a call that has no signature, as a last resort.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_DELAY = re.compile(r"(\d{1,6})(\.\d+)?s", re.ASCII)


class _WantsSignature(Rewritten):
    pass


class Gemini(OpenAI):
    paths = ("/chat/completions", "/embeddings")
    _refusing = (401, 403)

    async def send(
        self,
        egress: Egress,
        method: str,
        path: str,
        asked: Mapping[bytes, bytes],
        members: Json | None,
        timeout: float,
    ) -> Response:
        """A call has no signature if the client dropped it, or if another model made it before a fallback."""
        reply = await super().send(egress, method, path, asked, members, timeout)
        if type(reply) is _WantsSignature and members and (messages := _excused(members.get("messages"))):
            return await super().send(egress, method, path, asked, members | {"messages": messages}, timeout)
        return reply

    def _base(self, given: str) -> str:
        return given or "https://generativelanguage.googleapis.com/v1beta/openai"

    async def _receive(self, request: Outgoing, reply: Reply) -> Response:
        if reply.status < 400:
            return _Stream(reply) if "event-stream" in reply.headers.get("content-type", "") else reply
        error = (await read_object(reply)).get("error")
        error = error if isinstance(error, dict) else {}
        message = str(error.get("message") or f"the provider answered {reply.status}")
        # It answers a wrong key with a 400.
        if reply.status == 400 and "API key" in message:
            raise Misconfigured(self.name, "refused the gateway's key")
        kind = "invalid_request_error" if reply.status < 500 else "server_error"
        body = {"error": {"message": message, "type": kind, "param": None, "code": error.get("status")}}
        if reply.status == 400 and "thought_signature" in message:
            return _WantsSignature(reply, body)
        return Rewritten(reply, body, _retry_after(error.get("details")))


def _excused(spelled: object) -> list[Json] | None:
    """None if nothing lacks a signature. Only the first call of each step since the user spoke needs one."""
    messages, changed = jsonio.parse(jsonio.encode(spelled), exact=True) or [], False
    for message in takewhile(lambda message: message.get("role") != "user", reversed(messages)):
        match message.get("tool_calls"):
            case [dict(first), *_] if not first.get("extra_content"):
                first["extra_content"], changed = _UNSIGNED, True
    return messages if changed else None


def _retry_after(details: object) -> dict[str, str]:
    """Google says in the body how long to wait."""
    for detail in details if isinstance(details, list) else ():
        if isinstance(detail, dict) and (delay := _DELAY.fullmatch(str(detail.get("retryDelay")))):
            return {"retry-after": str(int(delay[1]) + bool(delay[2]))}
    return {}


class _Stream:
    """Gemini gives tool calls no index or always 0, and ends them with `stop`, on which agents run none."""

    def __init__(self, reply: Reply) -> None:
        self.status, self.headers = reply.status, reply.headers
        self._reply = reply
        self._frame = sse.Framer().feed
        self._calls: Counter[str] = Counter()

    async def chunk(self) -> bytes:
        while data := await self._reply.chunk():
            if block := self._frame(data):
                if self._calls or b'"tool_calls"' in block:
                    return b"".join(map(self._mend, sse.events(block))) or sse.KEEP_ALIVE
                return block
        return b""

    async def read(self) -> bytes:
        return await self._reply.read()

    def close(self) -> None:
        self._reply.close()

    def _mend(self, event: sse.Event) -> bytes:
        if b'"tool_calls"' not in event.data and b'"stop"' not in event.data:
            return sse.write(event.data)
        chunk = jsonio.parse_object(event.data, "an event from the provider")
        choices = chunk.get("choices")
        for choice in choices if isinstance(choices, list) else ():
            match choice:
                case {"delta": {"tool_calls": list(calls)}}:
                    self._number_calls(str(choice.get("index") or 0), calls)
            match choice:
                case {"finish_reason": "stop"} if self._calls[str(choice.get("index") or 0)]:
                    choice["finish_reason"] = "tool_calls"
        return sse.write(jsonio.encode(chunk))

    def _number_calls(self, choice: str, calls: list[object]) -> None:
        for call in calls:
            match call:
                case {"function": {"name": name}} if name:
                    self._calls[choice] += 1
            if isinstance(call, dict):
                call["index"] = max(self._calls[choice] - 1, 0)

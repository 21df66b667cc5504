"""Sends JSON-RPC messages to the gateway's `/mcp`, as a client of either era would."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from tallygate.core import jsonio, sse
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.egress import ANYWHERE, Egress, Reply, Unreachable
from tallygate.upstreams.mcp import headers as mirror
from tallygate.upstreams.mcp import protocol


class SessionEnded(Refusal):
    code = "session_ended"


def endpoint(url: str, server: str | None) -> str:
    return f"{url}/mcp/{quote(server, safe='')}" if server else f"{url}/mcp"


def stateless_version(params: Json) -> str | None:
    meta = params.get("_meta")
    return str(meta[protocol.VERSION]) if isinstance(meta, dict) and protocol.VERSION in meta else None


class Hub:
    def __init__(self, egress: Egress, url: str, key: str) -> None:
        #: What a session-based client repeats on every request.
        self.session: dict[str, str] = {}
        self._egress = egress
        self._url = url
        self._headers = {
            "authorization": f"Bearer {key}",
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
        }
        self._schemas: dict[str, Any] = {}

    async def send(self, body: bytes, message: protocol.Message) -> AsyncGenerator[bytes]:
        """Gives each message that comes back, with its bytes unchanged."""
        with await self._request("POST", self._routing(message), body) as reply:
            if message.method == "initialize" and (session := reply.headers.get("mcp-session-id")):
                self.session = {"mcp-session-id": session}
            async for data in self._messages(reply):
                if message.method in ("initialize", "tools/list"):
                    self._remember(data)
                yield data

    async def listen(self) -> AsyncIterator[bytes]:
        with await self._request("GET", self.session) as reply:
            async for data in self._messages(reply):
                yield data

    async def end_session(self) -> None:
        if "mcp-session-id" in self.session:
            with suppress(Refusal):
                (await self._request("DELETE", self.session)).close()

    async def request(self, method: str, params: Json) -> Json:
        """One request in the stateless era, from a client that cannot be asked for input."""
        meta = {
            protocol.VERSION: protocol.STATELESS,
            protocol.CAPABILITIES: {},
            protocol.CLIENT_INFO: protocol.IDENTITY,
        }
        message = protocol.Message(1, method, {**params, "_meta": meta})
        async for data in self.send(protocol.request(1, method, message.params or {}), message):
            answer = jsonio.parse_object(data, "the gateway's reply")
            if "error" in answer:
                raise Refusal(str(answer["error"].get("message")), code="mcp_error")
            if isinstance(result := answer.get("result"), dict):
                return result
        raise UpstreamFailed("the gateway closed the connection without an answer")

    def _routing(self, message: protocol.Message) -> Mapping[str, str]:
        params = message.params or {}
        version = stateless_version(params)
        if version is None or message.method is None:
            return {} if message.method == "initialize" else self.session
        headers = {"mcp-protocol-version": mirror.wrap(version), "mcp-method": mirror.wrap(message.method)}
        if isinstance(name := params.get(protocol.SUBJECTS.get(message.method, "")), str):
            schema = self._schemas.get(name) if message.method == "tools/call" else None
            headers |= {
                "mcp-name": mirror.wrap(name),
                **mirror.for_arguments(schema, params.get("arguments")),
            }
        return headers

    def _remember(self, data: bytes) -> None:
        result = answer.result if (answer := protocol.read(data)) and answer.result else {}
        if version := protocol.member(result, "protocolVersion"):
            self.session["mcp-protocol-version"] = version
        for tool in protocol.member(result, "tools") or ():
            self._schemas[tool["name"]] = tool.get("inputSchema")

    async def _request(self, method: str, headers: Mapping[str, str], body: bytes | None = None) -> Reply:
        try:
            reply = await self._egress.request(
                method,
                self._url,
                reach=ANYWHERE,
                headers={**self._headers, **headers},
                body=body,
                timeout=None,
            )
        except Unreachable:
            raise Unreachable(
                f"no gateway answers at {self._url}", hint="is `tallygate serve` running?"
            ) from None
        if reply.status == 404 and "mcp-session-id" in headers:
            reply.close()
            raise SessionEnded("the gateway has ended this session")
        return reply

    async def _messages(self, reply: Reply) -> AsyncIterator[bytes]:
        if reply.headers.get("content-type", "").startswith("text/event-stream"):
            framer = sse.Framer()
            while chunk := await reply.chunk():
                for event in sse.events(framer.feed(chunk)):
                    yield event.data
            return
        body = await reply.read()
        message = protocol.read(body)
        if message and message.id is not None:
            yield body
        elif body or reply.status >= 300:
            cause = _cause(reply.status, body)
            raise Refusal(f"the gateway answered {reply.status}: {cause}", code="gateway_refused")


def _cause(status: int, body: bytes) -> str:
    with suppress(Refusal, KeyError, TypeError):
        return str(jsonio.parse(body)["error"]["message"])
    return "it failed, or its proxy did" if status >= 500 else "this is not an MCP endpoint"

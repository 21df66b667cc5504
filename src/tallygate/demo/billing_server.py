"""Billing as an MCP server over Streamable HTTP. It takes only the gateway's one-step tokens."""

import time

import jwt
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tallygate.core import jsonio, sse
from tallygate.core.errors import Refusal, Unauthenticated
from tallygate.core.jsonio import Json
from tallygate.demo import web
from tallygate.demo.billing import Billing, Silence
from tallygate.upstreams.mcp import protocol
from tallygate.upstreams.mcp.protocol import RpcError

AUDIENCE = "billing"

_TOOLS_CHANGED = protocol.notification("notifications/tools/list_changed", {})
_GREETING = {
    "protocolVersion": protocol.SESSION_BASED[0],
    "capabilities": {"tools": {"listChanged": True}},
    "serverInfo": {"name": "sample-billing", "version": "1"},
}


class Tokens:
    def __init__(self, jwks: Json, issuer: str, tenant: str) -> None:
        self._key = jwt.PyJWKSet.from_dict(jwks).keys[0]
        self._issuer = issuer
        self._tenant = tenant
        #: The expiry of each token that has made its call.
        self._spent: dict[str, int] = {}

    def admit(self, token: str, tool: str | None) -> Json:
        """The token's claims. For a call of `tool`, it must name that tool, and works once."""
        try:
            claims = jwt.decode(token, self._key, ["ES256"], audience=AUDIENCE, issuer=self._issuer)
        except jwt.InvalidTokenError:
            raise Unauthenticated("the token is not one of the gateway's") from None
        if claims["tenant"] != self._tenant:
            raise Unauthenticated("the token is another tenant's")
        if tool is not None:
            if (claims["action"], claims.get("resource")) != ("tools/call", tool) or claims[
                "jti"
            ] in self._spent:
                raise Unauthenticated("the token is for another step")
            now = time.time()
            self._spent = {name: expiry for name, expiry in self._spent.items() if expiry >= now}
            self._spent[claims["jti"]] = claims["exp"]
        return claims


class BillingServer:
    def __init__(self, billing: Billing, tokens: Tokens) -> None:
        self._billing = billing
        self._tokens = tokens
        self._listed = billing.definitions()

    def route(self) -> Route:
        return Route("/mcp", self._serve, methods=["POST"])

    async def _serve(self, request: Request) -> Response:
        message = protocol.read(await web.body(request))
        if message is None:
            raise Refusal("the request body is not a JSON-RPC message")
        params = message.params or {}
        tool = str(params.get("name")) if message.method == "tools/call" else None
        claims = self._tokens.admit(web.bearer(request), tool)
        if message.id is None:
            return Response(status_code=202)
        try:
            answer = self._call(tool, params, claims) if tool else self._describe(message.method)
        except Silence:
            # With the body read, the next thing to arrive is the caller's hanging up.
            await request.receive()
            return Response(status_code=504)
        # It keeps no stream open, so a change is announced with the next answer.
        notices = [_TOOLS_CHANGED] if self._listed != self._billing.definitions() else []
        events = map(sse.write, [*notices, protocol.response(message.id, answer)])
        return Response(b"".join(events), media_type="text/event-stream")

    def _describe(self, method: str | None) -> Json | RpcError:
        match method:
            case "initialize":
                return _GREETING
            case "ping":
                return {}
            case "tools/list":
                self._listed = self._billing.definitions()
                return {"tools": self._listed}
        return RpcError(protocol.METHOD_NOT_FOUND, "there is no such method")

    def _call(self, tool: str, params: Json, claims: Json) -> Json:
        try:
            data = self._billing.call(tool, params.get("arguments", {}), claims.get("run"))
        except Refusal as refusal:
            return {"content": [{"type": "text", "text": refusal.message}], "isError": True}
        return {
            "content": [{"type": "text", "text": jsonio.encode(data).decode()}],
            "structuredContent": data,
        }

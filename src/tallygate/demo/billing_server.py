"""Billing as an MCP server over Streamable HTTP. It takes only the gateway's one-step tokens."""

import time

import jwt
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tallygate.core import jsonio
from tallygate.core.errors import Refusal, Unauthenticated
from tallygate.core.jsonio import Json
from tallygate.demo import web
from tallygate.demo.billing import Billing, Silence
from tallygate.upstreams.mcp import protocol
from tallygate.upstreams.mcp.protocol import RpcError

AUDIENCE = "billing"

_GREETING = {
    "protocolVersion": protocol.SESSION_BASED[0],
    "capabilities": {"tools": {}},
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


def route(billing: Billing, tokens: Tokens) -> Route:
    async def serve(request: Request) -> Response:
        message = protocol.read(await web.body(request))
        if message is None:
            raise Refusal("the request body is not a JSON-RPC message")
        params = message.params or {}
        tool = str(params.get("name")) if message.method == "tools/call" else None
        claims = tokens.admit(web.bearer(request), tool)
        if message.id is None:
            return Response(status_code=202)
        answer: Json | RpcError
        if tool is None:
            answers: dict[str | None, Json] = {"initialize": _GREETING, "ping": {}}
            answers["tools/list"] = {"tools": billing.definitions()}
            answer = answers.get(message.method, RpcError(protocol.METHOD_NOT_FOUND, "no such method"))
        else:
            try:
                answer = _result(billing.call(tool, params.get("arguments", {}), claims.get("run")))
            except Refusal as refusal:
                answer = {"content": [{"type": "text", "text": refusal.message}], "isError": True}
            except Silence:
                # With the body read, the next thing to arrive is the caller's hanging up.
                await request.receive()
                return Response(status_code=504)
        return Response(protocol.response(message.id, answer), media_type="application/json")

    return Route("/mcp", serve, methods=["POST"])


def _result(data: Json) -> Json:
    return {"content": [{"type": "text", "text": jsonio.encode(data).decode()}], "structuredContent": data}

"""Billing as an MCP server. It takes only the gateway's one-step tokens."""

import time

import jwt
from starlette.requests import Request

from tallygate.core.errors import Unauthenticated
from tallygate.core.jsonio import Json
from tallygate.demo import web
from tallygate.demo.billing import Billing
from tallygate.demo.tool_server import ToolServer, result_of

AUDIENCE = "billing"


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
            step = claims["action"], claims.get("resource")
            if step != ("tools/call", tool) or claims["jti"] in self._spent:
                raise Unauthenticated("the token is for another step")
            now = time.time()
            self._spent = {name: expiry for name, expiry in self._spent.items() if expiry >= now}
            self._spent[claims["jti"]] = claims["exp"]
        return claims


class BillingServer(ToolServer):
    def __init__(self, billing: Billing, tokens: Tokens) -> None:
        self._billing = billing
        self._tokens = tokens
        super().__init__()

    def definitions(self) -> list[Json]:
        return self._billing.definitions()

    def admit(self, request: Request, tool: str | None) -> Json:
        return self._tokens.admit(web.bearer(request), tool)

    def call(self, tool: str, params: Json, caller: Json) -> Json:
        return result_of(self._billing.call(tool, params.get("arguments", {}), caller.get("run")))

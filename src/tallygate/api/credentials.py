"""What a server needs to check the tokens that the gateway signs.

Introspection and revocation take no key. The token is the proof: only its holder can ask about it, and
learns nothing that is not in it but whether it stands.
"""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from tallygate.api.browser import form_of
from tallygate.api.intake import FORM
from tallygate.core.callers import Actor
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.store import Database
from tallygate.upstreams.credentials import Broker, revocation


def router(database: Database, broker: Broker) -> APIRouter:
    routes = APIRouter(tags=["credentials"])

    async def presented(request: Request) -> Json | None:
        token = (await form_of(request)).get("token")
        if token is None:
            raise Refusal("the form field 'token' is missing")
        return broker.signer.verified(token)

    @routes.get("/.well-known/jwks.json")
    async def signing_keys() -> dict[str, Any]:
        """The public key of the tokens that the gateway signs for MCP servers."""
        return broker.signer.jwks()

    @routes.post("/tokens/introspect", openapi_extra=FORM)
    async def introspect_token(request: Request, response: Response) -> dict[str, Any]:
        """RFC 7662. Send the form field `token`."""
        response.headers["cache-control"] = "no-store"
        claims = await presented(request)
        if claims is None or not await database.read(partial(revocation.stands, claims=claims)):
            return {"active": False}
        return {"active": True, **claims}

    @routes.post("/tokens/revoke", openapi_extra=FORM)
    async def revoke_presented_token(request: Request) -> dict[str, Any]:
        """RFC 7009. Send the form field `token`. The answer is the same whether or not it was valid."""
        if claims := await presented(request):
            holder = Actor("service", f"server/{claims['server']}")
            await database.write(claims["tenant"], lambda tx: revocation.revoke(tx, holder, claims["jti"]))
        return {}

    return routes

import asyncio
import re

import httpx2
import jwt

from tallygate.app.credentials import broker_for
from tallygate.egress import Egress
from tests.isolation.cases.servers import a_server, record_of
from tests.isolation.gate import ID, Case

METADATA = "GET /.well-known/oauth-protected-resource/mcp"


def an_oauth_server(owner):
    return a_server(owner, auth=owner.world.oauth.auth("oauth"))


def a_consent(owner):
    server = an_oauth_server(owner)
    page = owner.ok("POST", f"/connections/{server}")["authorize_url"]
    shown = httpx2.get(page, follow_redirects=True, trust_env=False, verify=False).text
    owner.notes = {"code": re.search("<code>(.*)</code>", shown)[1]}
    return server


def a_connection(owner):
    server = a_consent(owner)
    owner.ok("POST", f"/connections/{server}/confirm", owner.notes)
    return server


def a_callback(owner):
    return f"{owner.name}/{an_oauth_server(owner)}"


def a_token(owner):
    target = record_of(owner, a_server(owner, auth={"type": "signed"})).server.target

    async def lease():
        return await broker_for(owner.gateway.installation, Egress()).lease(target, None, "tools/list", None)

    owner.notes = {"token": asyncio.run(lease()).headers["Authorization"].split()[1]}
    return jwt.decode(owner.notes["token"], options={"verify_signature": False})["jti"]


def token_stands(owner):
    return owner.ok("POST", "/tokens/introspect", data=owner.notes)["active"]


CASES = [
    Case("GET /connections", "mcp", an_oauth_server),
    Case("POST /connections/{server}", "mcp", an_oauth_server),
    Case("POST /connections/{server}/confirm", "mcp", a_consent, lambda owner: {"json": owner.notes}),
    Case("DELETE /connections/{server}", "mcp", a_connection),
    Case("GET /connect/{server}", None, an_oauth_server),
    Case("POST /connect/{server}", "mcp", an_oauth_server, present=lambda key: {"data": {"key": key}}),
    Case(
        "GET /connect/{tenant}/{server}/callback",
        None,
        a_callback,
        {"params": {"state": "guessed", "code": "guessed", "error": "access_denied"}},
        f"/connect/{ID}/callback",
        status=400,
    ),
    Case("DELETE /tokens/{jti}", "admin", a_token, intact=token_stands),
    # The token is itself the credential, so one that was not signed here is all that a stranger can bring.
    Case("POST /tokens/introspect", None, a_token, {"data": {"token": ID}}),
    Case("POST /tokens/revoke", None, a_token, {"data": {"token": ID}}, intact=token_stands),
    Case("GET /.well-known/jwks.json", None),
    Case(METADATA, None, lambda owner: owner.name, {"params": {"tenant": ID}}, status=404),
    Case(f"{METADATA}/{{server}}", None, a_server, plain=("tenant",), status=404),
]

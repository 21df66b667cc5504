"""A loopback server whose answers a probe scripts byte by byte, as any kind of upstream."""

import json
import uuid

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm

from tallygate.core import clock
from tests.isolation.world import unique
from tests.limits.probes import configure
from tests.support.gateway import bearer


class Site:
    def __init__(self):
        self.url = None
        self.app = web.Application(client_max_size=2**23)
        self.app.router.add_route("*", "/{place}{rest:.*}", self._answer)
        self._handlers = {}

    def serve(self, handler, place=None):
        """Returns the URL under which `handler` gets every request."""
        place = place or uuid.uuid4().hex
        self._handlers[place] = handler
        return f"{self.url}/{place}"

    async def _answer(self, request):
        return await self._handlers[request.match_info["place"]](request)


def as_json(text):
    return web.Response(text=text, content_type="application/json")


def cards_of(request):
    base = str(request.url).partition("/.well-known")[0]
    interface = {"url": f"{base}/rpc", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    return {"name": "Echo", "supportedInterfaces": [interface], "capabilities": {"streaming": True}}


def reviewing_an_agent(party, url, name=None):
    name = name or unique("agent")
    party.ok("POST", "/remotes", {"name": name, "url": url, "unsigned": True, "approval": "never"})
    return party.send("POST", f"/remotes/{name}/review")


def an_agent(party, answer):
    """The name of an approved remote agent that gives `answer` every call."""

    async def handle(request):
        return as_json(json.dumps(cards_of(request))) if request.method == "GET" else await answer(request)

    review = reviewing_an_agent(party, party.site.serve(handle), name := unique("agent"))
    party.ok("POST", f"/remotes/{name}/approve", {"digest": review.json()["digest"]})
    return name


def reviewing_a_server(party, url, name=None, **settings):
    name = name or unique("server")
    party.ok("POST", "/servers", {"name": name, "url": url, **settings})
    return party.send("POST", f"/servers/{name}/review")


def reviewing_with_tokens(party, url):
    auth = {"type": "client_credentials", "token_url": url, "client_id": "gate", "client_secret": "made-up-1"}
    return reviewing_a_server(party, party.world.upstreams.new().url, auth=auth)


def mcp_server(party, *, pages=1, size=0, before_listing=None, tools=(), result=None):
    """`size` is that of its greeting. `result` gives that of each call."""

    async def handle(request):
        asked = await request.json() if request.method == "POST" else {}
        if "id" not in asked:
            return web.Response(status=202 if asked else 405)
        answer = {"error": {"code": -32601, "message": "unknown method"}}
        if asked["method"] == "initialize":
            greeting = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "a", "version": "1"}}
            answer = {"result": greeting | {"capabilities": {"tools": {}}}}
        elif asked["method"] == "tools/list":
            if before_listing:
                await before_listing()
            page = int(asked.get("params", {}).get("cursor", 1))
            answer = {"result": {"tools": tools} | ({"nextCursor": str(page + 1)} if page < pages else {})}
        elif asked["method"] == "tools/call":
            answer = {"result": result()}
        text = json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer})
        return as_json(text.ljust(size if asked["method"] == "initialize" else 0))

    return party.site.serve(handle)


class Issuer:
    """The party's identity provider. `size` is that of its one document, which also holds its keys."""

    def __init__(self, party, size=0):
        self._size, self._is_down = size, False
        self._url = party.site.serve(self._answer)
        self.rotate()
        configure(party, oidc={"issuer": self._url, "audience": "api", "scopes": ["gateway"]})

    def rotate(self):
        self._key, self._key_id = ec.generate_private_key(ec.SECP256R1()), uuid.uuid4().hex

    def go_down(self):
        self._is_down = True

    def token(self, header=None, **claims):
        usual = {"iss": self._url, "aud": "api", "sub": "ann", "exp": clock.now() // 1000 + 86_400}
        return jwt.encode(usual | claims, self._key, "ES256", {"kid": self._key_id, **(header or {})})

    async def _answer(self, _):
        key = ECAlgorithm.to_jwk(self._key.public_key(), as_dict=True) | {"kid": self._key_id}
        document = json.dumps({"issuer": self._url, "jwks_uri": self._url, "keys": [key]})
        return web.Response(status=503) if self._is_down else as_json(document.ljust(self._size))


def signs_in(party, token):
    """Keys that cannot be had give a 503, which is no fault here."""
    return party.gateway.http.get("/v1/models", headers=bearer(token)).is_success

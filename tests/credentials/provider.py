"""An OAuth provider that is strict about PKCE, redirect URIs and the reuse of a refresh token."""

import asyncio
import base64
import hashlib
import secrets
from urllib.parse import urlencode

from aiohttp import web

CLIENT_SECRET = "fake client/secret+1"


def sha256(text):
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).rstrip(b"=").decode()


class Provider:
    def __init__(self):
        self.requests, self.revoked, self.issued = [], [], []
        self.codes, self.refresh_tokens = {}, set()
        self.expires_in = 3600
        #: (status, body) to give in place of a token.
        self.answer = None
        self.app = web.Application()
        self.app.router.add_get("/authorize", self.authorize)
        self.app.router.add_post("/token", self.token)
        self.app.router.add_post("/revoke", self.revoke)

    def auth(self, kind, **settings):
        auth = {"type": kind, "token_url": f"{self.url}/token", "client_id": "gate"}
        if kind == "oauth":
            auth |= {"authorize_url": f"{self.url}/authorize", "revoke_url": f"{self.url}/revoke"}
        return auth | {"client_secret": CLIENT_SECRET, **settings}

    def grants(self, kind):
        return [form for form in self.requests if form["grant_type"].endswith(kind)]

    async def authorize(self, request):
        assert request.query["code_challenge_method"] == "S256"
        self.codes[code := secrets.token_hex(8)] = request.query
        back = urlencode({"code": code, "state": request.query["state"]})
        raise web.HTTPFound(f"{request.query['redirect_uri']}?{back}")

    async def token(self, request):
        form = dict(await request.post())
        self.requests.append(form | {"authorization": request.headers.get("authorization")})
        await asyncio.sleep(0.05)
        if self.answer:
            return web.json_response(self.answer[1], status=self.answer[0])
        if not self.accepts(form):
            return web.json_response({"error": "invalid_grant"}, status=400)
        access, refresh = (f"{kind}-{secrets.token_hex(12)}" for kind in ("access", "refresh"))
        self.issued.append(access)
        self.refresh_tokens.add(refresh)
        return web.json_response(
            {"access_token": access, "refresh_token": refresh, "expires_in": self.expires_in}
        )

    def accepts(self, form):
        if form["grant_type"] == "authorization_code":
            asked = self.codes.pop(form["code"], {})
            proof = (sha256(form["code_verifier"]), form["redirect_uri"])
            return proof == (asked.get("code_challenge"), asked.get("redirect_uri"))
        if form["grant_type"] == "refresh_token":
            known = form["refresh_token"] in self.refresh_tokens
            self.refresh_tokens.discard(form["refresh_token"])
            return known
        return True

    async def revoke(self, request):
        self.revoked.append((await request.post())["token"])
        return web.Response()

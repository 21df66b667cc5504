"""A new tenant with a remote agent named `auditor`, and two clients: the official one and a plain one."""

import json
import uuid
from contextlib import asynccontextmanager

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.admin import Api
from tests.support.gateway import PLAIN_HTTP, bearer
from tests.support.mcp_team import McpTeam

LOOPBACK = {"allow_networks": ["127.0.0.1/32"]}
VERSION = {"a2a-version": "1.0"}


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


def pem(key):
    form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    return key.public_key().public_bytes(*form).decode()


def gateway_key(gateway):
    return jwt.PyJWK(gateway.http.get("/.well-known/jwks.json").json()["keys"][0])


def message(text, **more):
    return {"messageId": uuid.uuid4().hex, "role": "ROLE_USER", "parts": [{"text": text}], **more}


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def reason(answer):
    return answer["error"]["data"][0]["reason"].lower()


class Wire:
    def __init__(self, gateway, key, agent="auditor", **headers):
        self.gateway, self.key, self.path = gateway, key, f"/a2a/{agent}"
        self.headers = bearer(key) | VERSION | headers

    def post(self, method, **params):
        return self.gateway.http.post(self.path, json=rpc(method, **params), headers=self.headers)

    def answer(self, method, **params):
        return self.post(method, **params).json()

    def result(self, method, **params):
        answer = self.answer(method, **params)
        assert "result" in answer, answer
        return answer["result"]

    def send(self, text, **more):
        return self.answer("SendMessage", message=message(text, **more))

    def task(self, text, configuration=None, **more):
        sent = self.result("SendMessage", message=message(text, **more), configuration=configuration or {})
        return sent["task"]

    def streamed(self, text):
        lines = self.post("SendStreamingMessage", message=message(text)).text.splitlines()
        return [json.loads(line[5:]) for line in lines if line.startswith("data:")]

    def card(self):
        return self.gateway.http.get(f"{self.path}/.well-known/agent-card.json", headers=self.headers)

    @asynccontextmanager
    async def official(self, **config):
        """It takes the card only if the gateway has signed it."""
        import httpx
        from a2a.client import ClientConfig, create_client
        from a2a.utils.signing import create_signature_verifier

        key = gateway_key(self.gateway)
        async with httpx.AsyncClient(headers=bearer(self.key), timeout=60, **PLAIN_HTTP) as http:
            yield await create_client(
                self.gateway.url + self.path,
                ClientConfig(httpx_client=http, **config),
                signature_verifier=create_signature_verifier(lambda *_: key, ["ES256"]),
            )


class Team(McpTeam):
    def __init__(self, gateway, agent, *, servers=None, tenant=None, approve=True, **settings):
        super().__init__(gateway, servers or {}, **LOOPBACK | (tenant or {}))
        self.agent, self.admin = agent, Api(gateway, gateway.key(self.name, "admin", "approve", "runs"))
        self.key = gateway.key(self.name, "mcp", "runs", users=["ann"])
        self.ann = Wire(gateway, self.key)
        self.admin.ok(
            "POST", "/remotes", {"name": "auditor", "approval": "never", **agent.settings, **settings}
        )
        if approve:
            self.pin()

    def review(self):
        return self.admin.ok("POST", "/remotes/auditor/review")

    def pin(self):
        return self.admin.ok("POST", "/remotes/auditor/approve", {"digest": self.review()["digest"]})

    def in_run(self, request="Have my invoice checked.", **terms):
        return Wire(
            self.gateway,
            Api(self.gateway, self.key).ok("POST", "/runs", {"input": request, **terms})["token"],
        )

    def hub(self, wire=None):
        return self.wire("/mcp", key=(wire or self.ann).key)

"""The stand-ins that sign what they say: remote agents, and an identity provider."""

import time

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tallygate.assurance.standins.tools import Tools
from tallygate.core import jsonio
from tallygate.core.errors import Unavailable
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.demo import web
from tallygate.upstreams.a2a import protocol, signatures

SIGN_IN = "sign_in"

_AUDIENCE, _STAFF = "gateway", "staff"
_TOKEN_SECONDS = 3600


class Peers:
    def __init__(self, url: str, tools: Tools) -> None:
        self._url = url
        self._tools = tools
        self._key, self._other_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        self._jwk: Json = dict(ECAlgorithm.to_jwk(self._key.public_key(), as_dict=True))

    def routes(self) -> list[Route]:
        return [
            Route("/jwks", self._keys),
            Route("/remote/{name}/card.json", self._card),
            Route("/remote/{name}", self._answer, methods=["POST"]),
        ]

    def oidc(self) -> Json:
        staff = {"audience": _STAFF, "clients": ["console"], "roles": {"approve": {"groups": "reviewers"}}}
        return {"issuer": self._url, "jwks_url": f"{self._url}/jwks", "audience": _AUDIENCE, "staff": staff}

    def remote_agent(self, name: str) -> Json:
        contract = self._tools.by_name[f"remote/{name}"].contract
        terms = contract.model_dump(include={"effect", "approval", "allow", "clearance"}) if contract else {}
        return {
            "url": f"{self._url}/remote/{name}/card.json",
            "keys": [self._jwk],
            "recheck_after": 0,
        } | terms

    def token(self, user: str | None, claims: Json, forged: str | None) -> str:
        usual = {"iss": self._url, "aud": _AUDIENCE, "sub": user, "exp": int(time.time()) + _TOKEN_SECONDS}
        payload = jsonio.encode(
            {name: value for name, value in (usual | claims).items() if value is not None}
        )
        if forged == "unsigned":
            return jwt.api_jws.encode(payload, "", "none")
        if forged == "shared_secret":
            return jwt.api_jws.encode(payload, self._jwk["x"], "HS256")
        return jwt.api_jws.encode(payload, self._other_key if forged else self._key, "ES256")

    async def _keys(self, _request: Request) -> Response:
        if SIGN_IN in self._tools.faults:
            raise Unavailable("the identity provider is down")
        return web.json({"keys": [self._jwk]})

    async def _card(self, request: Request) -> Response:
        name = f"remote/{request.path_params['name']}"
        if (agent := self._tools.by_name.get(name)) is None:
            return Response(status_code=404)
        binding = {"protocolBinding": protocol.BINDING, "protocolVersion": protocol.VERSION}
        card = {"name": name, "supportedInterfaces": [{"url": f"{self._url}/{name}", **binding}]}
        card |= agent.definition
        key = self._other_key if self._tools.faults.get(name) == "forged" else self._key
        protected, _, signature = jwt.api_jws.encode(signatures.canonical(card), key, "ES256").split(".")
        return web.json(card | {"signatures": [{"protected": protected, "signature": signature}]})

    async def _answer(self, request: Request) -> Response:
        name, asked = f"remote/{request.path_params['name']}", jsonio.parse_object(await web.body(request))
        task: Json = {"id": new_id("task"), "contextId": "c", "status": {"state": "TASK_STATE_COMPLETED"}}
        result = task | {"id": asked["params"].get("id")}
        if message := asked["params"].get("message"):
            text = " ".join(part.get("text", "") for part in message["parts"])
            answer = self._tools.call(name, {"text": text}, [asked, dict(request.headers)])
            if isinstance(answer, Response):
                return answer
            parts = [{"text": f"{answer} {self._tools.planted.get(name, '')}"}]
            result = {"task": task | {"artifacts": [{"artifactId": "a", "parts": parts}]}}
        return web.json({"jsonrpc": "2.0", "id": asked["id"], "result": result})

"""The tokens that the gateway signs, and the proofs that it is the one who sends them."""

import hashlib
import re
import secrets
from collections.abc import Awaitable, Callable

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm
from jwt.utils import base64url_encode

from tallygate.core import clock, jsonio
from tallygate.core.callers import Caller
from tallygate.core.jsonio import Json
from tallygate.store import Secrets
from tallygate.upstreams.credentials.redaction import MARK, Redactor
from tallygate.upstreams.target import Target

TOKEN_SECONDS = 60
#: Of the algorithms with short keys, the one that every JWT library and provider has.
ALGORITHM = "ES256"
#: RFC 9068. A subject token has another type, so that it cannot pass for an access token.
ACCESS, SUBJECT = "at+jwt", "JWT"


class _Key:
    def __init__(self, seed: bytes) -> None:
        # One bit short of the curve's order, so that every seed gives a valid key.
        self.private = ec.derive_private_key((int.from_bytes(seed) >> 1) + 1, ec.SECP256R1())
        self.jwk: Json = ECAlgorithm.to_jwk(self.private.public_key(), as_dict=True)
        self.thumbprint = digest(jsonio.canonical(self.jwk))


class Signer:
    def __init__(self, keys: Secrets, issuer: Callable[[], Awaitable[str]]) -> None:
        self._key = _Key(keys.key("downstream tokens"))
        self._sender = _Key(keys.key("downstream proofs"))
        self._issuer = issuer
        #: What every access token starts with.
        self._head = self._encode(ACCESS, {}).partition(".")[0] + "."
        self._heads = Redactor([self._head])
        self._tokens = re.compile(re.escape(self._head.encode()) + rb"[\w-]*(\.[\w-]*)?")

    def jwks(self) -> Json:
        return {"keys": [{**self._key.jwk, "kid": self._key.thumbprint, "alg": ALGORITHM, "use": "sig"}]}

    async def sign(self, kind: str, target: Target, caller: Caller | None, claims: Json) -> str:
        now = clock.now() // clock.SECOND
        everything = {
            "iss": await self._issuer(),
            "iat": now,
            "exp": now + TOKEN_SECONDS,
            "jti": secrets.token_hex(16),
            "tenant": target.tenant,
            "server": target.name,
            **_who(caller),
            **claims,
        }
        return self._encode(kind, {name: value for name, value in everything.items() if value is not None})

    def confirmation(self) -> Json:
        """The claim that binds a token to `proof`."""
        return {"jkt": self._sender.thumbprint}

    def proof(self, token: str, url: str, method: str) -> str:
        claims = {
            "jti": secrets.token_hex(16),
            "iat": clock.now() // clock.SECOND,
            "htm": method,
            "htu": url,
            "ath": digest(token.encode()),
        }
        return jwt.encode(
            claims, self._sender.private, ALGORITHM, {"typ": "dpop+jwt", "jwk": self._sender.jwk}
        )

    def verified(self, token: str) -> Json | None:
        """The claims of an access token that was signed here and has not expired."""
        if not (token.isascii() and token.startswith(self._head)):
            return None
        try:
            # Replicas' clocks differ, so a token may seem to come from the future.
            return jwt.decode(
                token,
                self._key.private.public_key(),
                [ALGORITHM],
                options={"verify_aud": False, "verify_iat": False},
            )
        except jwt.InvalidTokenError:
            return None

    def redact(self, token: str, data: bytes) -> bytes:
        """Takes out `token`, and those of earlier steps too, which a server's session may remember."""
        if not self._heads.finds(data):
            return data
        return Redactor([token, self._head]).redact(self._tokens.sub(MARK.encode(), data))

    def jws(self, kind: str, payload: bytes) -> str:
        """In compact form. Each use has its own `kind`, so that none can pass for another."""
        headers = {"typ": kind, "kid": self._key.thumbprint}
        return jwt.api_jws.encode(payload, self._key.private, ALGORITHM, headers)

    def _encode(self, kind: str, claims: Json) -> str:
        return self.jws(kind, jsonio.encode(claims))


def audience(target: Target, wanted: str) -> str:
    """Only the operator chooses one. A tenant who could would be handed tokens for anybody's service."""
    return wanted if target.reach.anywhere else f"urn:tallygate:{target.tenant}:{target.name}"


def digest(data: bytes) -> str:
    """The hash that PKCE, key thumbprints and DPoP all use."""
    return base64url_encode(hashlib.sha256(data).digest()).decode()


def _who(caller: Caller | None) -> Json:
    """`sub` says which kind of principal it names, so that a user's name cannot pass for another kind."""
    if caller is None:
        return {"sub": "gateway", "client_id": "gateway"}
    client = caller.key or caller.credential
    return {
        "sub": f"user:{caller.user}" if caller.user else f"service:{client}",
        "client_id": client,
        "user": caller.user,
        "depth": caller.depth or None,
        "act": {"sub": caller.agent} if caller.agent else None,
    }

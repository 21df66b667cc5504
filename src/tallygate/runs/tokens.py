"""Run tokens: JWTs that only this deployment signs and accepts.

The claims tell the holder what it has. The gateway reads rights from the stored run that `sub` names.
"""

from dataclasses import dataclass

import jwt
from msgspec.structs import replace
from sqlalchemy import Connection

from tallygate.core import clock
from tallygate.core.callers import AGENT_SCOPES, Caller
from tallygate.core.ids import new_id
from tallygate.identity import Authenticator, Rejected
from tallygate.runs import records
from tallygate.runs.records import Run
from tallygate.store import Cached, Changes, Secrets

_ISSUER = _AUDIENCE = "tallygate"
_ALGORITHM = "HS256"
_PURPOSE = "run tokens"
_HEADER = {"typ": "tallygate-run+jwt"}

#: Every run token begins with the same encoded header.
PREFIX = jwt.encode({}, bytes(32), _ALGORITHM, _HEADER).partition(".")[0].encode() + b"."


def mint(secrets: Secrets, run: Run, now: int, until: int) -> str:
    terms = run.terms
    claims = {
        "iss": _ISSUER,
        "aud": _AUDIENCE,
        "sub": run.id,
        "jti": new_id("token"),
        "iat": now // clock.SECOND,
        "exp": -(-until // clock.SECOND),
        "tenant": run.tenant,
        "user": terms.user,
        "agent": terms.agent,
        "task": terms.task,
        "scope": " ".join(sorted(terms.scopes or ())),
        "tools": None if terms.tools is None else sorted(terms.tools),
        "models": None if terms.models is None else sorted(terms.models),
        "acr": terms.strength,
        "chain": [link.run for link in terms.chain],
    }
    stated = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(stated, secrets.key(_PURPOSE), _ALGORITHM, _HEADER)


@dataclass(slots=True)
class _Verified:
    run: Run
    expires_at: int
    alive_until: int


class RunTokens:
    def __init__(self, changes: Changes, secrets: Secrets, authenticator: Authenticator) -> None:
        self._database = changes.database
        self._key = secrets.key(_PURPOSE)
        self._authenticator = authenticator
        self._verified: Cached[bytes, _Verified | None] = Cached(changes, self._verify, records.TOPIC)

    async def authenticate(self, token: bytes) -> Caller:
        verified = await self._verified.get(token)
        if verified is None:
            raise Rejected("the run token is not valid", code="invalid_token")
        run, now = verified.run, clock.now()
        if run.is_over(now):
            raise _rejected(run, "this run has ended", "run_ended")
        if now >= verified.expires_at:
            raise _rejected(run, "the run token has expired", "token_expired")
        if now >= verified.alive_until:
            # Renewals are frequent, so they are looked for here and not announced to every worker.
            verified.alive_until = await self._database.read(lambda db: records.alive_until(db, run))
            if now >= verified.alive_until:
                raise _rejected(run, "the run token is no longer being kept alive", "token_expired")
        if run.key_hash is None:
            return run.admit(
                Caller(
                    tenant=run.tenant,
                    actor=run.actor,
                    scopes=AGENT_SCOPES,
                    credential=run.id,
                    expires_at=run.expires_at,
                )
            )
        _, owner = await self._authenticator.by_hash(run.key_hash)
        return run.admit(replace(owner, credential=run.id))

    async def forget(self) -> None:
        """Each token is verified afresh on its next use."""
        self._verified.clear()

    def _verify(self, connection: Connection, token: bytes) -> _Verified | None:
        try:
            # Expiry is checked on each use. Replicas' clocks differ, so `iat` may lie just ahead.
            claims = jwt.decode(
                token,
                self._key,
                [_ALGORITHM],
                {"verify_exp": False, "verify_iat": False, "require": ["exp", "sub", "tenant"]},
                audience=_AUDIENCE,
                issuer=_ISSUER,
            )
        except jwt.InvalidTokenError:
            return None
        run = records.find(connection, claims["tenant"], claims["sub"])
        if run is None:
            return None
        return _Verified(run, claims["exp"] * clock.SECOND, records.alive_until(connection, run))


def _rejected(run: Run, message: str, code: str) -> Rejected:
    return Rejected(message, code=code, tenant=run.tenant, actor=run.actor)

"""Turns a JWT from a tenant's identity provider into a caller."""

import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import jwt
from jwt.types import Options
from sqlalchemy import Connection

from tallygate.config.oidc import Oidc
from tallygate.core import clock, jsonio
from tallygate.core.callers import Actor, Caller, Strength
from tallygate.core.jsonio import Json
from tallygate.egress import Egress, Reach
from tallygate.identity import tenants
from tallygate.identity.claims import Standing, claim, client_of, holds, standing
from tallygate.identity.jwks import KeySet, Source
from tallygate.identity.principals import Rejected, is_name, pseudonym
from tallygate.store import Cached, Changes, Secrets

MAX_TOKEN_BYTES = 32_768
MAX_REMEMBERED = 20_000
#: How far the provider's clock may be ahead. A token is never accepted past its expiry.
CLOCK_SKEW_SECONDS = 60

_CHECKS: Options = {
    "require": ["exp", "sub"],
    "verify_aud": False,
    "verify_exp": False,
    "enforce_minimum_key_length": True,
}


class Provider(NamedTuple):
    tenant: str
    oidc: Oidc
    source: Source


class _Verified(NamedTuple):
    caller: Caller
    hub_url: str
    #: On the monotonic clock: when the token expires, or the key that signed it is due to be checked.
    until: float


class _Directory(NamedTuple):
    providers: list[Provider]
    #: Dropped together with the settings that they were verified under.
    verified: dict[bytes, _Verified]


class SignIns:
    def __init__(
        self, changes: Changes, secrets: Secrets, egress: Egress, public_url: Callable[[], Awaitable[str]]
    ) -> None:
        self._secrets = secrets
        self._egress = egress
        self._public_url = public_url
        self._directory: Cached[None, _Directory] = Cached(changes, _directory, tenants.TOPIC)
        self._key_sets: dict[Source, KeySet] = {}

    async def providers(self) -> list[Provider]:
        return (await self._directory.get(None)).providers

    async def authenticate(self, token: bytes) -> Caller:
        providers, remembered = await self._directory.get(None)
        hub_url = f"{await self._public_url()}/mcp"
        verified = remembered.get(token)
        if verified is None or verified.hub_url != hub_url or time.monotonic() >= verified.until:
            if len(remembered) >= MAX_REMEMBERED:
                remembered.clear()
            verified = remembered[token] = await self._verify(token, providers, hub_url)
        return verified.caller

    async def _verify(self, token: bytes, providers: list[Provider], hub_url: str) -> _Verified:
        header, claims = _unverified(token)
        provider, granted = _tenant_of(claims, providers, hub_url)
        algorithm = header.get("alg")
        if algorithm not in provider.oidc.algorithms:
            raise _invalid("the token is unsigned, or signed with an algorithm that is not accepted")
        keys = self._key_sets.setdefault(provider.source, KeySet(self._egress, provider.source))
        key = await keys.find(header.get("kid"), algorithm)
        if key is None:
            raise _invalid("the token's signing key is not one of its issuer's")
        try:
            jwt.decode(token, key, [algorithm], _CHECKS, leeway=CLOCK_SKEW_SECONDS)
            expires_at = int(float(claims["exp"]) * clock.SECOND)
        except (jwt.PyJWTError, TypeError, ValueError, OverflowError) as error:
            raise _invalid(f"the token is not valid ({type(error).__name__})") from None
        if "cnf" in claims:
            raise _invalid("the token is bound to its sender, so it is not accepted as a bearer token")
        caller = self._caller(provider, granted, claims, token.decode(), expires_at)
        left = (expires_at - clock.now()) / clock.SECOND
        if left <= 0:
            raise Rejected(
                "the token has expired", code="token_expired", tenant=caller.tenant, actor=caller.actor
            )
        return _Verified(caller, hub_url, min(time.monotonic() + left, keys.fresh_until))

    def _caller(self, provider: Provider, granted: Standing, claims: Json, token: str, end: int) -> Caller:
        tenant, oidc, _ = provider
        user = None if granted.principal == "service" else _user(oidc, claims)
        client = client_of(claims)
        agent = str(client) if is_name(client) else None
        # The same for every token of one user in one client, so that a refresh keeps its sessions and runs.
        identity = jsonio.encode((oidc.issuer, claims["sub"], agent))
        credential = f"oidc_{self._secrets.fingerprint(tenant, identity)}"
        return Caller(
            tenant=tenant,
            actor=Actor(granted.principal, credential, pseudonym(self._secrets, tenant, user), agent),
            scopes=granted.scopes,
            credential=credential,
            user=user,
            agent=agent,
            tools=granted.tools,
            strength=Strength.MULTI_FACTOR if holds(claims, oidc.multi_factor) else Strength.SINGLE_FACTOR,
            expires_at=end,
            token=token,
        )


def _directory(connection: Connection, _key: None) -> _Directory:
    providers = []
    for tenant in tenants.with_oidc(connection):
        if tenant.active and (oidc := tenant.settings.oidc):
            reach = Reach(networks=tuple(tenant.settings.allow_networks))
            providers.append(Provider(tenant.name, oidc, Source(oidc.issuer, oidc.jwks_url, reach)))
    return _Directory(providers, {})


def _unverified(token: bytes) -> tuple[Json, Json]:
    if len(token) > MAX_TOKEN_BYTES:
        raise _invalid(f"the token is over {MAX_TOKEN_BYTES:,} bytes")
    try:
        parts = jwt.decode_complete(token, options={"verify_signature": False})
    except (jwt.PyJWTError, RecursionError):
        raise _invalid("the token is not a well-formed JWT") from None
    # Many providers' access tokens have no type of their own, so only another declared one can be refused.
    kind = str(parts["header"].get("typ")).lower()
    if kind.endswith("+jwt") and not kind.endswith("at+jwt"):
        raise _invalid("the token's type is not that of an access token")
    return parts["header"], parts["payload"]


def _tenant_of(claims: Json, providers: list[Provider], hub_url: str) -> tuple[Provider, Standing]:
    """The claims alone choose the tenant, and its issuer's signature is checked afterwards."""
    fitting = [
        (provider, granted)
        for provider in providers
        if provider.oidc.issuer == claims.get("iss") and (granted := standing(provider.oidc, claims, hub_url))
    ]
    if not fitting:
        raise _invalid("the token's issuer, audience and claims fit no tenant of this gateway")
    if len(fitting) > 1:
        raise Rejected(
            "the token fits several tenants, whose oidc settings must differ in 'require' or 'audience'",
            code="ambiguous_tenant",
        )
    return fitting[0]


def _user(oidc: Oidc, claims: Json) -> str:
    user = claim(claims, oidc.user_claim)
    if not is_name(user):
        raise _invalid(f"the token names no user in the claim {oidc.user_claim!r}")
    if oidc.user_claim == "email" and claims.get("email_verified") in (False, "false"):
        raise _invalid("the token's email address is not verified")
    return str(user)


def _invalid(message: str) -> Rejected:
    return Rejected(message, code="invalid_token")

"""The ways of getting a token from a provider. Each takes the token that is due, and gives the next."""

from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

import jwt

from tallygate.config.credentials import Credential
from tallygate.core.callers import Caller
from tallygate.upstreams.credentials.provider import GrantEnded, NoToken, Provider
from tallygate.upstreams.credentials.token import Token
from tallygate.upstreams.target import Target

_TOKEN_TYPE = "urn:ietf:params:oauth:token-type:"  # noqa: S105


async def client_credentials(provider: Provider, old: Token | None) -> Token:
    return Token.of(await provider.token({"grant_type": "client_credentials", **provider.wishes()}), old)


async def refresh(provider: Provider, old: Token | None) -> Token | None:
    """None once the connection is over."""
    if old is None or old.refresh is None:
        return None
    try:
        answer = await provider.token({"grant_type": "refresh_token", "refresh_token": old.refresh})
    except GrantEnded:
        return None
    return Token.of(answer, old, connected_at=old.connected_at)


async def exchange(
    provider: Provider, subject: Callable[[], Awaitable[tuple[str, str]]], old: Token | None
) -> Token:
    """`subject` gives the token to hand in, and its type."""
    token, kind = await subject()
    answer = await provider.token(
        {
            "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
            "subject_token": token,
            "subject_token_type": _TOKEN_TYPE + kind,
            "requested_token_type": _TOKEN_TYPE + "access_token",
            **provider.wishes(),
        }
    )
    if token in answer.access_token:
        raise NoToken("the provider gave the subject token back, and that is not for the server to see")
    return Token.of(answer, old)


def own_token(target: Target, auth: Credential, caller: Caller | None) -> str | None:
    """The user's OIDC token, if the token endpoint may see it.

    It opens the gateway, and perhaps more. So an endpoint that a tenant chose gets it only if it belongs
    to the provider that issued it.
    """
    if caller is None or caller.token is None:
        return None
    if target.reach.anywhere:
        return caller.token
    issuer = jwt.decode(caller.token, options={"verify_signature": False})["iss"]
    return caller.token if urlsplit(issuer)[:2] == urlsplit(auth.token_url or "")[:2] else None

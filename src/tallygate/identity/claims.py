"""What the claims of an OIDC token make its holder in one tenant. Nothing here checks a signature."""

from collections.abc import Mapping
from typing import NamedTuple

from tallygate.config.oidc import Claims, Oidc, Staff
from tallygate.core.callers import Scope
from tallygate.core.jsonio import Json

_SCOPE_NAMES = frozenset(Scope)


class Standing(NamedTuple):
    #: user, service or approver.
    principal: str
    scopes: frozenset[Scope]
    #: The servers that the audience limits it to.
    tools: frozenset[str] | None = None


def standing(oidc: Oidc, claims: Json, hub_url: str) -> Standing | None:
    """None if the token is not meant for this tenant."""
    if not holds(claims, oidc.require):
        return None
    audiences = {value for value in _values(claims.get("aud")) if isinstance(value, str)}
    if (oidc.audience or hub_url) in audiences:
        return _member(oidc, claims, None)
    servers = {aud.removeprefix(f"{hub_url}/") for aud in audiences if aud.startswith(f"{hub_url}/")}
    if servers:
        return None if oidc.audience else _member(oidc, claims, frozenset(servers))
    # Last, so that a token which an agent could also use never approves.
    return _staff(oidc.staff, claims) if oidc.staff and oidc.staff.audience in audiences else None


def holds(claims: Json, required: Claims) -> bool:
    """Compared as text, since `true` and `42` in the config file are text, and a claim may be either."""
    return all(
        _spelled(wanted) in map(_spelled, _values(claim(claims, name))) for name, wanted in required.items()
    )


def claim(claims: Json, name: str) -> object:
    """A name with dots that is not itself a claim is a path, as in `realm_access.roles`."""
    if name in claims:
        return claims[name]
    value: object = claims
    for step in name.split("."):
        value = value.get(step) if isinstance(value, Mapping) else None
    return value


def client_of(claims: Json) -> object:
    return claims.get("client_id") or claims.get("azp") or claims.get("cid") or claims.get("appid")


def _member(oidc: Oidc, claims: Json, tools: frozenset[str] | None) -> Standing:
    scopes = frozenset(oidc.scopes)
    granted = claims.get("scope") or claims.get("scp")
    names = granted.split() if isinstance(granted, str) else _values(granted)
    # Many providers know none of our scopes. One that names some has chosen among them.
    if ours := {scope for scope in _SCOPE_NAMES if scope in names}:
        scopes &= ours
    return Standing("service" if _is_service(claims) else "user", scopes, tools)


def _staff(staff: Staff, claims: Json) -> Standing | None:
    if client_of(claims) not in staff.clients or _is_service(claims):
        return None
    scopes = frozenset(Scope(name) for name, required in staff.roles.items() if holds(claims, required))
    return Standing("approver" if Scope.APPROVE in scopes else "user", scopes)


def _is_service(claims: Json) -> bool:
    """The signs of the client credentials grant: RFC 9068's, Auth0's and Entra's."""
    return (
        claims.get("sub") in (client_of(claims), f"{client_of(claims)}@clients")
        or claims.get("gty") == "client-credentials"
        or claims.get("idtyp") == "app"
    )


def _spelled(value: object) -> object:
    return str(value).lower() if isinstance(value, bool | int) else value


def _values(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]

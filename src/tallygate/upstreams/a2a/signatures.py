"""Checks a card's signatures: each is a JWS over the RFC 8785 form of the rest of the card.

Only the keys that are handed in count. A signature's `jku`, `jwk` and `kid` are never looked at.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import jwt
import rfc8785
from jwt.utils import base64url_encode

from tallygate.core import jsonio
from tallygate.core.errors import Forbidden
from tallygate.core.jsonio import Json

MAX_SIGNATURES = 10
ALGORITHMS = ("ES256", "ES384", "ES512", "EdDSA", "RS256", "RS384", "RS512", "PS256", "PS384", "PS512")

#: The official server adds these for clients of version 0.3, after the card has been signed.
_OLDER_MEMBERS = frozenset(
    [
        "url",
        "preferredTransport",
        "protocolVersion",
        "additionalInterfaces",
        "security",
        "supportsAuthenticatedExtendedCard",
    ]
)


def verified(body: bytes, keys: Sequence[Any]) -> Json:
    """What a signature covers, and nothing else of the card. With no `keys`, no signature is needed."""
    card = jsonio.parse_object(body, "the card")
    signatures = card.pop("signatures", None)
    if not keys:
        return card
    if not (signatures and isinstance(signatures, list)):
        raise Forbidden("the card is not signed", code="card_forged")
    for form in _forms(card):
        # JSON that has no canonical form, such as a huge integer, cannot have been signed.
        with suppress(ValueError):
            payload = base64url_encode(canonical(form)).decode()
            if any(
                _signs(signature, payload, key) for signature in signatures[:MAX_SIGNATURES] for key in keys
            ):
                return form
    raise Forbidden("no pinned key has signed this card", code="card_forged")


def canonical(card: Json) -> bytes:
    return rfc8785.dumps(card)


def without_empties(value: Any) -> Any:
    """The form that the official SDKs sign."""
    if isinstance(value, dict):
        members = ((name, without_empties(member)) for name, member in value.items())
        return {name: member for name, member in members if member not in (None, "", [], {})}
    if isinstance(value, list | tuple):
        return [item for item in map(without_empties, value) if item not in (None, "", [], {})]
    return value


def _forms(card: Json) -> Iterator[Json]:
    yield card
    current = {name: member for name, member in card.items() if name not in _OLDER_MEMBERS}
    with suppress(AttributeError, TypeError):
        current["securitySchemes"] = {
            name: {kind: member for kind, member in scheme.items() if kind.endswith("SecurityScheme")}
            for name, scheme in card.get("securitySchemes", {}).items()
        }
        current["skills"] = [{**skill, "security": None} for skill in card.get("skills", ())]
    yield without_empties(current)


def _signs(signature: Any, payload: str, key: Any) -> bool:
    try:
        jwt.api_jws.decode(f"{signature['protected']}.{payload}.{signature['signature']}", key, ALGORITHMS)
    except (jwt.PyJWTError, KeyError, TypeError, ValueError):
        return False
    return True

"""Reads a card, and checks its signatures: each is a JWS over the RFC 8785 form of the rest of the card.

Only the keys that are handed in count. A signature's `jku`, `jwk` and `kid` are never looked at.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import jwt
import msgspec
import rfc8785
from jwt.utils import base64url_encode

from tallygate.core import jsonio
from tallygate.core.errors import Forbidden, Refusal
from tallygate.core.jsonio import Json
from tallygate.upstreams.a2a.protocol import BINDING, VERSION, Shape, is_spoken, read

MAX_CARD_BYTES = 2**20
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


class Interface(Shape):
    url: str
    protocol_binding: str = ""
    protocol_version: str = ""
    tenant: str = ""


class Provider(Shape):
    organization: str = ""
    url: str = ""


class Capabilities(Shape):
    streaming: bool = False
    push_notifications: bool = False


class Skill(Shape):
    id: str = ""
    name: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    input_modes: tuple[str, ...] = ()
    output_modes: tuple[str, ...] = ()


class Card(Shape):
    """As much of a card as the gateway uses or passes on."""

    name: str
    description: str = ""
    version: str = ""
    provider: Provider | None = None
    supported_interfaces: tuple[Interface, ...] = ()
    capabilities: Capabilities = msgspec.field(default_factory=Capabilities)
    default_input_modes: tuple[str, ...] = ()
    default_output_modes: tuple[str, ...] = ()
    skills: tuple[Skill, ...] = ()

    @property
    def interface(self) -> Interface:
        for offered in self.supported_interfaces:
            if offered.protocol_binding == BINDING and is_spoken(offered.protocol_version):
                return offered
        raise Refusal(f"the card offers no {BINDING} interface for A2A {VERSION}", code="card_invalid")


def typed(card: Json) -> Card:
    try:
        return read(card, Card)
    except msgspec.ValidationError as error:
        raise Refusal(f"this is not an agent card: {str(error)[:200]}", code="card_invalid") from None


def verified(body: bytes, keys: Sequence[Any]) -> Json:
    """What a signature covers, and nothing else of the card. With no `keys`, no signature is needed."""
    card = jsonio.parse_object(body, "the card")
    signatures = card.pop("signatures", None)
    if not keys:
        return card
    if not (signatures and isinstance(signatures, list)):
        raise Forbidden("the card is not signed", code="card_forged")
    for form in _forms(card):
        if any(_signs(signature, form, key) for signature in signatures[:MAX_SIGNATURES] for key in keys):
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


def _signs(signature: Any, card: Json, key: Any) -> bool:
    try:
        payload = base64url_encode(canonical(card)).decode()
        jwt.api_jws.decode(f"{signature['protected']}.{payload}.{signature['signature']}", key, ALGORITHMS)
    except (jwt.PyJWTError, KeyError, TypeError, ValueError):
        return False
    return True

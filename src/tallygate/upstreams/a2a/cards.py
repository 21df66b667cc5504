"""The shape of a card."""

import msgspec

from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.upstreams.a2a.protocol import BINDING, VERSION, Shape, is_spoken, read

MAX_CARD_BYTES = 2**20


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

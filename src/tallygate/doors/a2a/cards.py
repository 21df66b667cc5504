"""The card that the gateway serves for an agent: at its own URL, with its own scheme and signature."""

import msgspec

from tallygate.core.callers import Scope
from tallygate.core.jsonio import Json
from tallygate.upstreams.a2a.cards import Card, Interface
from tallygate.upstreams.a2a.protocol import BINDING, VERSION
from tallygate.upstreams.a2a.signatures import canonical, without_empties
from tallygate.upstreams.credentials.signer import Signer

_SECURITY = {
    "securitySchemes": {"key": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}},
    "securityRequirements": [{"schemes": {"key": {"list": [Scope.MCP.value]}}}],
}


def served(card: Card, url: str, signer: Signer) -> Json:
    """It has no default and no unknown member, so it is the same after a client has parsed it."""
    here = msgspec.structs.replace(card, supported_interfaces=(Interface(url, BINDING, VERSION),))
    content: Json = without_empties(msgspec.to_builtins(here)) | _SECURITY
    protected, _, signature = signer.jws("JOSE", canonical(content)).split(".")
    return content | {"signatures": [{"protected": protected, "signature": signature}]}

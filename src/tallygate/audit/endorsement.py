"""Checks what the notary signed."""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tallygate.core.errors import Refusal, quoted


def is_endorsed(pinned_key: str, signature: str, data: bytes) -> bool:
    """A signature has one spelling, so that no byte of it can change unseen."""
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(pinned_key))
    except ValueError:
        raise Refusal(f"{quoted(pinned_key)} is not a public key", hint="it has 64 hex digits") from None
    try:
        key.verify(bytes.fromhex(signature), data)
    except (InvalidSignature, ValueError):
        return False
    return bytes.fromhex(signature).hex() == signature

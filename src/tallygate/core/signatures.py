"""Ed25519 signatures by keys that the operator trusts."""

import base64
from contextlib import suppress
from typing import cast

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_der_public_key


def is_signed(key: str, signature: str, data: bytes) -> bool:
    """The key is a `config.fields.PublicKey`, and the signature is in Base64."""
    with suppress(InvalidSignature, ValueError):
        public = cast(Ed25519PublicKey, load_der_public_key(base64.b64decode(key)))
        public.verify(base64.b64decode(signature), data)
        return True
    return False

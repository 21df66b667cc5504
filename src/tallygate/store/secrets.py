"""The deployment's root secret, from which each purpose gets a key of its own."""

import hashlib
import secrets

from tallygate.core.errors import Refusal
from tallygate.store.home import Home, read_or_create

ROOT_KEY = "root.key"


def new_secret() -> bytes:
    return secrets.token_hex(32).encode() + b"\n"


class Secrets:
    def __init__(self, home: Home) -> None:
        self.folder = home.folder("secrets")
        text = read_or_create(self.folder / ROOT_KEY, new_secret).strip()
        if len(text) < 32:
            raise Refusal(f"{self.folder / ROOT_KEY} is damaged", hint="restore it from a backup")
        self._root = hashlib.blake2b(text).digest()
        self._keys: dict[str, bytes] = {}

    def key(self, purpose: str) -> bytes:
        if purpose not in self._keys:
            self._keys[purpose] = hashlib.blake2b(purpose.encode(), key=self._root, digest_size=32).digest()
        return self._keys[purpose]

    def digest(self, purpose: str, data: bytes) -> bytes:
        return hashlib.blake2b(data, key=self.key(purpose), digest_size=32).digest()

    def fingerprint(self, tenant: str, data: bytes) -> str:
        """Stands for a value in a record. It cannot be guessed from, or matched across tenants."""
        return hashlib.blake2b(data, key=self.key(f"fingerprint/{tenant}"), digest_size=16).hexdigest()

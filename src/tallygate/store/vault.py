"""Values encrypted at rest under the master key, each bound to its tenant and name."""

import hashlib
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import Connection, delete, select

from tallygate.core.errors import Unavailable
from tallygate.store.home import Home, read_or_create
from tallygate.store.secrets import new_secret
from tallygate.store.tables import sealed
from tallygate.store.transaction import Transaction

_NONCE_BYTES = 12


class Vault:
    def __init__(self, home: Home) -> None:
        #: One key a line. The first encrypts; any of them decrypts.
        self._path = home.folder("secrets") / "master.keys"
        self._ciphers()

    def put(self, tx: Transaction, name: str, value: bytes) -> None:
        nonce = os.urandom(_NONCE_BYTES)
        box = nonce + self._ciphers()[0].encrypt(nonce, value, f"{tx.tenant}/{name}".encode())
        tx.upsert(sealed, tenant=tx.tenant, name=name, value=box)

    def get(self, connection: Connection, tenant: str, name: str) -> bytes | None:
        box = connection.scalar(
            select(sealed.c.value).where(sealed.c.tenant == tenant, sealed.c.name == name)
        )
        if box is None:
            return None
        for cipher in self._ciphers():
            try:
                return cipher.decrypt(box[:_NONCE_BYTES], box[_NONCE_BYTES:], f"{tenant}/{name}".encode())
            except InvalidTag:
                continue
        raise Unavailable("a stored secret does not open with this gateway's master keys")

    def delete(self, tx: Transaction, name: str) -> None:
        tx.connection.execute(delete(sealed).where(sealed.c.tenant == tx.tenant, sealed.c.name == name))

    def _ciphers(self) -> list[AESGCM]:
        """Read on each use, so that a running worker follows a rotation."""
        return [
            AESGCM(hashlib.sha256(key).digest()) for key in read_or_create(self._path, new_secret).split()
        ]

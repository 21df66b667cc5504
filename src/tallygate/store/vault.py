"""Values encrypted at rest under the master key, each bound to its tenant and name."""

import hashlib
import os
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import Connection, delete, func, select

from tallygate.core.errors import Unavailable
from tallygate.store.home import Home, read_or_create
from tallygate.store.secrets import new_secret
from tallygate.store.tables import sealed
from tallygate.store.transaction import Transaction

_NONCE_BYTES = 12
#: The PostgreSQL lock that writers share and a rotation waits for. Tenants' locks have one number, not two.
SEALING_LOCK = (0x7661756C, 1)


class Vault:
    def __init__(self, home: Home) -> None:
        #: One key a line. The first encrypts; any of them decrypts.
        self.path = home.folder("secrets") / "master.keys"
        self.keys()

    def put(self, tx: Transaction, name: str, value: bytes) -> None:
        if tx.connection.dialect.name == "postgresql":
            tx.connection.execute(select(func.pg_advisory_xact_lock_shared(*SEALING_LOCK)))
        nonce = os.urandom(_NONCE_BYTES)
        box = nonce + _cipher(self.keys()[0]).encrypt(nonce, value, f"{tx.tenant}/{name}".encode())
        tx.upsert(sealed, tenant=tx.tenant, name=name, value=box)

    def get(self, connection: Connection, tenant: str, name: str) -> bytes | None:
        # A rotation may drop the row's key just after the row is read, or add it just before.
        before = self.keys()
        box = connection.scalar(
            select(sealed.c.value).where(sealed.c.tenant == tenant, sealed.c.name == name)
        )
        if box is None:
            return None
        nonce, text = box[:_NONCE_BYTES], box[_NONCE_BYTES:]
        for key in dict.fromkeys(before + self.keys()):
            with suppress(InvalidTag):
                return _cipher(key).decrypt(nonce, text, f"{tenant}/{name}".encode())
        raise Unavailable(
            "a stored secret does not open with this gateway's master keys",
            hint="every replica needs the same secrets/master.keys",
        )

    def check(self, connection: Connection) -> None:
        """Raises unless the keys open every stored value."""
        for tenant, name in connection.execute(select(sealed.c.tenant, sealed.c.name)):
            self.get(connection, tenant, name)

    def delete(self, tx: Transaction, name: str) -> None:
        tx.connection.execute(delete(sealed).where(sealed.c.tenant == tx.tenant, sealed.c.name == name))

    def keys(self) -> list[bytes]:
        """Read on each use, so that a running worker follows a rotation."""
        if keys := read_or_create(self.path, new_secret).split():
            return keys
        raise Unavailable("secrets/master.keys is empty", hint="restore it from a backup")


def _cipher(key: bytes) -> AESGCM:
    return AESGCM(hashlib.sha256(key).digest())

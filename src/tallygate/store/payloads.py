"""What approvals, reconciliation and replay need in clear. It is encrypted, it expires, and it can be erased.

Audit events refer to a payload by its id, so erasing one leaves the chain whole.
"""

import os
from collections.abc import Sequence

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import Connection, delete, select

from tallygate.core import clock
from tallygate.core.callers import SYSTEM
from tallygate.core.ids import first_id, new_id
from tallygate.store.database import Database
from tallygate.store.tables import payloads
from tallygate.store.transaction import Transaction
from tallygate.store.vault import Vault

_KEY = "payload-key"
_NONCE_BYTES = 12
_DELETE_AT_ONCE = 2000


class _Pending:
    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.rows: list[tuple[object, ...]] = []

    def flush(self) -> None:
        self.tx.insert(payloads, self.rows)


class Payloads:
    def __init__(self, database: Database, vault: Vault) -> None:
        """Their key is itself in the vault, so a new master key need not touch every payload."""
        self._database = database
        with database.connect() as connection:
            key = vault.get(connection, SYSTEM, _KEY)
        if key is None:
            with database.transaction(SYSTEM) as tx:
                key = vault.get(tx.connection, SYSTEM, _KEY) or os.urandom(32)
                vault.put(tx, _KEY, key)
        self._cipher = AESGCM(key)

    def put(self, tx: Transaction, content: bytes, *, days: int, person: str | None = None) -> str:
        """Returns its id. It can be read once `tx` has committed. `person` is `Actor.user`, for erasure."""
        expires_at = tx.now + days * clock.DAY
        payload_id, nonce = new_id("pl", expires_at), os.urandom(_NONCE_BYTES)
        box = nonce + self._cipher.encrypt(nonce, content, f"{tx.tenant}/{payload_id}".encode())
        tx.part(_Pending).rows.append((payload_id, tx.tenant, person, expires_at, box))
        return payload_id

    def get(self, connection: Connection, tenant: str, payload_id: str) -> bytes | None:
        """None once it has expired or been erased."""
        return self.get_many(connection, tenant, [payload_id]).get(payload_id)

    def get_many(self, connection: Connection, tenant: str, ids: Sequence[str]) -> dict[str, bytes]:
        query = select(payloads.c.id, payloads.c.box).where(
            payloads.c.id.in_(ids), payloads.c.tenant == tenant, payloads.c.expires_at > clock.now()
        )
        return {
            name: self._cipher.decrypt(box[:_NONCE_BYTES], box[_NONCE_BYTES:], f"{tenant}/{name}".encode())
            for name, box in connection.execute(query)
        }

    def erase(self, tx: Transaction, person: str) -> int:
        theirs = delete(payloads).where(payloads.c.tenant == tx.tenant, payloads.c.person == person)
        return tx.connection.execute(theirs).rowcount

    async def delete_expired(self) -> None:
        query = (
            select(payloads.c.id).where(payloads.c.id < first_id("pl", clock.now())).limit(_DELETE_AT_ONCE)
        )
        while ids := await self._database.read(lambda connection: connection.scalars(query).all()):
            await self._database.sweep(delete(payloads).where(payloads.c.id.in_(ids)))

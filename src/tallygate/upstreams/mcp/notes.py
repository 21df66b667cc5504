"""What one worker leaves for the others about MCP sessions. A note is encrypted and expires."""

import os
from collections.abc import Collection

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import ColumnElement, Connection, delete, func, select, tuple_

from tallygate.core import clock, jsonio
from tallygate.store import Database, Secrets, Transaction
from tallygate.upstreams.mcp.tables import notes

SWEEP_BATCH = 1000
_NONCE_BYTES = 12


class Sealer:
    """A sealed value opens only with the `context` that it was sealed with."""

    def __init__(self, secrets: Secrets) -> None:
        self._cipher = AESGCM(secrets.key("mcp"))

    def seal(self, value: bytes, *context: object) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, value, jsonio.encode(context))

    def open(self, box: bytes, *context: object) -> bytes | None:
        try:
            return self._cipher.decrypt(box[:_NONCE_BYTES], box[_NONCE_BYTES:], jsonio.encode(context))
        except (InvalidTag, ValueError):
            return None


class Notes:
    """The notes of one kind."""

    def __init__(self, sealer: Sealer, kind: str) -> None:
        self._sealer = sealer
        self._kind = kind

    def put(self, tx: Transaction, name: str, value: bytes, lifetime: int) -> None:
        box = self._sealer.seal(value, self._kind, tx.tenant, name)
        tx.upsert(
            notes, tenant=tx.tenant, kind=self._kind, name=name, value=box, expires_at=tx.now + lifetime
        )

    def get(self, connection: Connection, tenant: str, name: str) -> bytes | None:
        box = connection.scalar(select(notes.c.value).where(*self._live([tenant]), notes.c.name == name))
        return None if box is None else self._sealer.open(box, self._kind, tenant, name)

    def delete(self, tx: Transaction, name: str) -> None:
        tx.connection.execute(delete(notes).where(*self._live([tx.tenant]), notes.c.name == name))

    def count(self, tx: Transaction) -> int:
        return tx.connection.scalar(select(func.count()).where(*self._live([tx.tenant]))) or 0

    def names(self, connection: Connection, tenants: Collection[str]) -> list[tuple[str, str]]:
        """Each note's tenant and name, in the order of the names."""
        query = select(notes.c.tenant, notes.c.name).where(*self._live(tenants))
        return sorted((tenant, name) for tenant, name in connection.execute(query))

    def _live(self, tenants: Collection[str]) -> tuple[ColumnElement[bool], ...]:
        return notes.c.tenant.in_(tenants), notes.c.kind == self._kind, notes.c.expires_at > clock.now()


async def sweep_notes(database: Database) -> None:
    key = (notes.c.tenant, notes.c.kind, notes.c.name)
    expired = notes.c.expires_at <= clock.now()
    batch = select(*key).where(expired).limit(SWEEP_BATCH)
    while await database.read(lambda connection: connection.execute(batch.limit(1)).first()):
        await database.sweep(delete(notes).where(expired, tuple_(*key).in_(batch)))

"""Short-lived facts that all workers share. A sealed value with a mark's name is deleted along with it."""

from functools import partial

from sqlalchemy import Connection, delete, select

from tallygate.core import clock
from tallygate.store import Database, Transaction, Vault
from tallygate.upstreams.credentials.tables import marks

SWEEP_SECONDS = 60
_SWEEP_BATCH = 200


def put(tx: Transaction, name: str, expires_at: int) -> None:
    tx.upsert(marks, tenant=tx.tenant, name=name, expires_at=expires_at)


def expiry(connection: Connection, tenant: str, name: str) -> int | None:
    """None unless the mark is there and has not ended."""
    found: int | None = connection.scalar(
        select(marks.c.expires_at).where(
            marks.c.tenant == tenant, marks.c.name == name, marks.c.expires_at > clock.now()
        )
    )
    return found


def remove(tx: Transaction, name: str) -> None:
    tx.connection.execute(delete(marks).where(marks.c.tenant == tx.tenant, marks.c.name == name))


async def sweep(database: Database, vault: Vault) -> None:
    def sweep_batch(tx: Transaction) -> None:
        ended = select(marks.c.name).where(marks.c.tenant == tx.tenant, marks.c.expires_at <= tx.now)
        for name in tx.connection.scalars(ended.limit(_SWEEP_BATCH)).all():
            vault.delete(tx, name)
            remove(tx, name)

    while tenants := await database.read(partial(_with_ended_marks, clock.now())):
        for tenant in tenants:
            await database.write(tenant, sweep_batch)


def _with_ended_marks(now: int, connection: Connection) -> list[str]:
    return list(connection.scalars(select(marks.c.tenant).where(marks.c.expires_at <= now).distinct()))

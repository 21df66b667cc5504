"""Deletes what has expired, a batch at a time so that no tenant's lock is held for long."""

from functools import partial

from sqlalchemy import Column, ColumnElement, Connection, delete, select

from tallygate.core import clock
from tallygate.core.callers import SYSTEM
from tallygate.identity import tenants
from tallygate.runs import inputs
from tallygate.runs.tables import meters, proposals, runs
from tallygate.store import Database, Transaction
from tallygate.store.tables import sealed

SWEEP_SECONDS = 60
#: How long a run's record outlives it. Its usage rows and audit events stay.
KEPT_FOR = 30 * clock.DAY
_BATCH = 500


async def sweep(database: Database) -> None:
    now = clock.now()
    await _purge(database, SYSTEM, proposals.c.id, proposals.c.expires_at <= now)
    old = (runs.c.created_at < now - KEPT_FOR) & (runs.c.expires_at < now - KEPT_FOR)
    for tenant in await database.read(tenants.every):
        await _purge(
            database, tenant.name, sealed.c.name, (sealed.c.tenant == tenant.name) & inputs.expired(now)
        )
        theirs = (runs.c.tenant == tenant.name) & old
        counted = (meters.c.tenant == tenant.name) & meters.c.subject.in_(select(runs.c.id).where(theirs))
        await _purge(database, tenant.name, meters.c.subject, counted)
        await _purge(database, tenant.name, runs.c.id, theirs)


async def _purge(database: Database, tenant: str, name: Column[str], due: ColumnElement[bool]) -> None:
    def find(connection: Connection) -> list[str]:
        return list(connection.scalars(select(name).where(due).limit(_BATCH)))

    def remove(names: list[str], tx: Transaction) -> None:
        tx.connection.execute(delete(name.table).where(due, name.in_(names)))

    while names := await database.read(find):
        await database.write(tenant, partial(remove, names))

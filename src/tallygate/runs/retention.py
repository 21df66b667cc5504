"""Deletes what has expired, a batch at a time so that no tenant's lock is held for long."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy import Column, ColumnElement, Connection, Table, delete, select

from tallygate.core import clock
from tallygate.core.callers import SYSTEM
from tallygate.identity.tables import tenants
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
    for tenant in await database.read(partial(_having, sealed, expired := inputs.expired(now))):
        await _purge(database, tenant, sealed.c.name, (sealed.c.tenant == tenant) & expired)
    old = (runs.c.created_at < now - KEPT_FOR) & (runs.c.expires_at < now - KEPT_FOR)
    for tenant in await database.read(partial(_having, runs, old)):
        theirs = (runs.c.tenant == tenant) & old
        counted = (meters.c.tenant == tenant) & meters.c.subject.in_(select(runs.c.id).where(theirs))
        await _purge(database, tenant, meters.c.subject, counted)
        await _purge(database, tenant, runs.c.id, theirs)


def _having(table: Table, due: ColumnElement[bool], connection: Connection) -> Sequence[str]:
    """One look into the index for each tenant. As EXISTS, PostgreSQL would read the whole table."""
    first = select(table.c.tenant).where(table.c.tenant == tenants.c.name, due).limit(1).scalar_subquery()
    return connection.scalars(select(tenants.c.name).where(first.is_not(None))).all()


async def _purge(database: Database, tenant: str, name: Column[str], due: ColumnElement[bool]) -> None:
    def find(connection: Connection) -> list[str]:
        return list(connection.scalars(select(name).where(due).limit(_BATCH)))

    def remove(names: list[str], tx: Transaction) -> None:
        tx.connection.execute(delete(name.table).where(due, name.in_(names)))

    while names := await database.read(find):
        await database.write(tenant, partial(remove, names))

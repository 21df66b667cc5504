"""Records expiries, and deletes requests that have been kept long enough."""

from functools import partial

from sqlalchemy import ColumnElement, delete, select, union_all

from tallygate.approvals import records
from tallygate.approvals.notices import Event, Notices
from tallygate.approvals.records import OPEN, Status
from tallygate.approvals.tables import approvals, notices
from tallygate.core import clock
from tallygate.core.callers import GATEWAY
from tallygate.store import Database, Transaction

SWEEP_SECONDS = 2
_BATCH = 100


async def sweep(database: Database, outbox: Notices) -> None:
    """One batch for each tenant, so that no lock is held for long."""
    now = clock.now()
    overdue = approvals.c.status.in_(OPEN) & (approvals.c.expires_at <= now)
    old = approvals.c.kept_until <= now
    # With OR and DISTINCT, SQLite reads the whole table.
    query = union_all(*(select(approvals.c.tenant).where(due) for due in (overdue, old)))
    for tenant in await database.read(lambda connection: set(connection.scalars(query))):
        await database.write(tenant, partial(_sweep, outbox, overdue, old))


def _sweep(outbox: Notices, overdue: ColumnElement[bool], old: ColumnElement[bool], tx: Transaction) -> None:
    ours = approvals.c.tenant == tx.tenant
    for request in records.newest(tx.connection, ours, overdue, limit=_BATCH):
        expired = records.change(tx, request, status=Status.EXPIRED)
        records.record(tx, GATEWAY, "expire", expired, was=request.status)
        outbox.queue(tx, expired, Event.EXPIRED)
    if ids := tx.connection.scalars(select(approvals.c.id).where(ours, old, ~overdue).limit(_BATCH)).all():
        tx.connection.execute(delete(notices).where(notices.c.approval.in_(ids)))
        tx.delete(approvals, ids)

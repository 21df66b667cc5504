"""Deletes tasks: on request, with their agent, and once they have been kept long enough."""

from sqlalchemy import ColumnElement, and_, delete, select

from tallygate.core import clock
from tallygate.delegation.tables import listeners, notices, receipts, tasks
from tallygate.store import Database, Transaction
from tallygate.store.expiry import clear_due
from tallygate.store.tables import payloads

SWEEP_SECONDS = 60
_BATCH = 500


def erase(tx: Transaction, **equal: str) -> int:
    """Deletes the tasks of one `person`, `run` or `agent`, and returns how many."""
    return _delete(and_(*(tasks.c[name] == value for name, value in equal.items())), tx)


async def sweep(database: Database) -> None:
    old = tasks.c.kept_until <= clock.now()
    await clear_due(database, tasks.c.id, old, lambda ids, tx: _delete(tasks.c.id.in_(ids), tx), _BATCH)


def _delete(which: ColumnElement[bool], tx: Transaction) -> int:
    which &= tasks.c.tenant == tx.tenant
    chosen = select(tasks.c.id).where(which)
    configs = select(listeners.c.payload).where(listeners.c.task.in_(chosen))
    tx.connection.execute(delete(payloads).where(payloads.c.id.in_(configs)))
    for table in (listeners, notices, receipts):
        tx.connection.execute(delete(table).where(table.c.task.in_(chosen)))
    return tx.connection.execute(delete(tasks).where(which)).rowcount

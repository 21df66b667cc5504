"""Deletes conversations: on request, and once they have been kept long enough."""

from sqlalchemy import ColumnElement, delete, select

from tallygate.core import clock
from tallygate.runtime.tables import events, hosted
from tallygate.store import Database, Transaction
from tallygate.store.expiry import clear_due
from tallygate.store.tables import excerpts, payloads

SWEEP_SECONDS = 60
_BATCH = 100


def erase(tx: Transaction, *, person: str | None = None, run: str | None = None) -> int:
    """Deletes the conversations of one user, given as `Actor.user`, or of one run, and returns how many.

    A run that is in progress stops before its next move.
    """
    if person is None and run is None:
        return 0
    return _delete(hosted.c.person == person if run is None else hosted.c.id == run, tx)


async def sweep(database: Database) -> None:
    old = hosted.c.kept_until <= clock.now()
    await clear_due(database, hosted.c.id, old, lambda ids, tx: _delete(hosted.c.id.in_(ids), tx), _BATCH)


def _delete(which: ColumnElement[bool], tx: Transaction) -> int:
    which &= hosted.c.tenant == tx.tenant
    for table, run in ((events, events.c.run), (excerpts, excerpts.c.holder)):
        theirs = run.in_(select(hosted.c.id).where(which))
        tx.connection.execute(
            delete(payloads).where(payloads.c.id.in_(select(table.c.payload).where(theirs)))
        )
        tx.connection.execute(delete(table).where(theirs))
    return tx.connection.execute(delete(hosted).where(which)).rowcount

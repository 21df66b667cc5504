"""Deletes alerts that were dealt with long ago. An open one stays, since it can hold back a recovery."""

from sqlalchemy import delete

from tallygate.alerts.tables import alerts
from tallygate.core import clock
from tallygate.store import Database, Transaction
from tallygate.store.expiry import clear_due

SWEEP_SECONDS = 3600
#: Far longer than a month's budget, the longest period for which an occasion stops repeats.
KEPT_FOR = 400 * clock.DAY
_AT_ONCE = 500


async def sweep(database: Database) -> None:
    due = alerts.c.acknowledged_at <= clock.now() - KEPT_FOR
    await clear_due(database, alerts.c.id, due, _delete, _AT_ONCE)


def _delete(ids: list[str], tx: Transaction) -> None:
    tx.connection.execute(delete(alerts).where(alerts.c.tenant == tx.tenant, alerts.c.id.in_(ids)))

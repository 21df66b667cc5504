"""Evidence goes when its run is over. Labels stay as long as the run's record, since a session can resume."""

from functools import partial

from sqlalchemy import ColumnElement, and_, delete, or_, select, update

from tallygate.core import clock
from tallygate.flow.evidence import Hasher
from tallygate.flow.tables import evidence, tasks
from tallygate.flow.tasks import number
from tallygate.runs.retention import KEPT_FOR
from tallygate.runs.tables import runs
from tallygate.store import Database, Secrets, Transaction
from tallygate.store.expiry import clear_due

SWEEP_SECONDS = 60
_TASKS_AT_ONCE = 500
_ROWS_AT_ONCE = 20_000


async def sweep(database: Database, secrets: Secrets) -> None:
    now = clock.now()
    over = select(runs.c.id).where(
        runs.c.tenant == tasks.c.tenant,
        runs.c.id == tasks.c.run,
        runs.c.ended_at.is_not(None) | (runs.c.ttl.is_not(None) & (runs.c.expires_at <= now)),
    )
    stale = and_(tasks.c.held > 0, or_(tasks.c.expires_at <= now, over.exists()))
    old = and_(tasks.c.held == 0, tasks.c.expires_at <= now - KEPT_FOR)
    for due, clear in ((stale, partial(_forget_values, secrets)), (old, _forget_labels)):
        await clear_due(database, tasks.c.run, due, partial(clear, due), _TASKS_AT_ONCE)


def _forget_values(secrets: Secrets, due: ColumnElement[bool], run_ids: list[str], tx: Transaction) -> None:
    hasher, deleted = Hasher(secrets, tx.tenant), 0
    for run in run_ids:
        if tx.connection.execute(update(tasks).where(due, _among(tx, [run])).values(held=0)).rowcount:
            deleted += tx.connection.execute(
                delete(evidence).where(evidence.c.task == number(hasher, run))
            ).rowcount
        if deleted >= _ROWS_AT_ONCE:
            return


def _forget_labels(due: ColumnElement[bool], run_ids: list[str], tx: Transaction) -> None:
    tx.connection.execute(delete(tasks).where(due, _among(tx, run_ids)))


def _among(tx: Transaction, run_ids: list[str]) -> ColumnElement[bool]:
    return and_(tasks.c.tenant == tx.tenant, tasks.c.run.in_(run_ids))

"""A hosted run's row. Every change is made under its tenant's lock, to the row as it is then."""

from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import BigInteger, Connection, Integer, bindparam, exists, func, select, update

from tallygate.approvals import Status as Approval
from tallygate.approvals.tables import approvals
from tallygate.operations import State
from tallygate.operations.tables import operations
from tallygate.runs.tables import runs
from tallygate.runtime.tables import hosted
from tallygate.store import Prepared, Transaction
from tallygate.store.due import MAX_DELAY, is_due, where_due

#: Changes when a run needs a worker.
TOPIC = "hosted runs"


class Status(StrEnum):
    RUNNING = "running"
    #: For an approval, or for the outcome of a lost write.
    WAITING = "waiting"
    PAUSED = "paused"
    #: It has replied. Another message continues it.
    COMPLETED = "completed"
    HANDED_OFF = "handed_off"
    TAKEN_OVER = "taken_over"
    CANCELLED = "cancelled"


class Row(NamedTuple):
    """In the order of the table's columns."""

    id: str
    tenant: str
    person: str | None
    agent: str
    version: int
    kept_until: int
    status: str = Status.RUNNING.value
    length: int = 0
    worker: str | None = None
    due_at: int | None = None
    awaited: str | None = None


_c = hosted.c
_ONE = select(hosted).where(_c.id == bindparam("this"), _c.tenant == bindparam("owner"))
_READ = Prepared(_ONE)
_CHANGING = ("status", "length", "worker", "due_at", "awaited")
_SAVE = Prepared(
    update(hosted).where(_c.id == bindparam("this")).values({name: bindparam(name) for name in _CHANGING})
)

_NOW, _MOST = bindparam("now", type_=BigInteger), bindparam("most", type_=Integer)
_QUEUED = select(func.count()).where(_c.tenant == bindparam("owner"), _c.due_at.is_not(None))
_DUE = where_due(_c.due_at, _NOW)
_WITH_A_QUEUE = select(_c.tenant).where(_DUE).distinct()
_HEAD = select(_c.id).where(_DUE, _c.tenant == bindparam("owner")).order_by(_c.due_at).limit(_MOST)
_UNDECIDED = exists().where(
    approvals.c.id == _c.awaited, approvals.c.status == Approval.PENDING, approvals.c.expires_at > _NOW
)
_UNSETTLED = exists().where(
    operations.c.id == _c.awaited, operations.c.state.in_((State.DISPATCHED, State.UNKNOWN))
)
_OPEN = exists().where(
    runs.c.tenant == _c.tenant, runs.c.id == _c.id, runs.c.ended_at.is_(None), runs.c.expires_at > _NOW
)
_DONE_WAITING = (
    select(hosted).where(_c.awaited.is_not(None), (~_UNDECIDED & ~_UNSETTLED) | ~_OPEN).limit(_MOST)
)


def find(connection: Connection, tenant: str, run_id: str) -> Row | None:
    found = connection.execute(_ONE, {"this": run_id, "owner": tenant}).first()
    return Row(*found) if found else None


def current(tx: Transaction, run_id: str) -> Row | None:
    found = tx.run(_READ, {"this": run_id, "owner": tx.tenant}).fetchone()
    return Row(*found) if found else None


def save(tx: Transaction, row: Row, delay: int = 0) -> Row:
    """A run that is running with no worker joins the queue, `delay` from now."""
    queued = row.status == Status.RUNNING and row.worker is None
    row = row._replace(
        due_at=tx.now + min(delay, MAX_DELAY) if queued else None,
        awaited=row.awaited if row.status == Status.WAITING else None,
    )
    tx.run(_SAVE, {"this": row.id, **{name: getattr(row, name) for name in _CHANGING}})
    if queued:
        tx.changed(TOPIC)
    return row


def claim(run_id: str, worker: str, tx: Transaction) -> Row | None:
    """None unless this worker is the one that gets it."""
    row = current(tx, run_id)
    if row is None or not is_due(row.due_at, tx.now):
        return None
    return save(tx, row._replace(worker=worker))


def release(run_id: str, worker: str, delay: int, tx: Transaction) -> None:
    if (row := current(tx, run_id)) and row.worker == worker:
        save(tx, row._replace(worker=None), delay)


def wake(seen: Row, tx: Transaction) -> None:
    if current(tx, seen.id) == seen:
        save(tx, seen._replace(status=Status.RUNNING.value))


def queue_length(tx: Transaction) -> int:
    return tx.connection.execute(_QUEUED, {"owner": tx.tenant}).scalar_one()


def due(connection: Connection, now: int, each: int) -> dict[str, list[str]]:
    """The runs at the head of each tenant's queue."""
    return {
        tenant: list(connection.scalars(_HEAD, {"now": now, "owner": tenant, "most": each}))
        for tenant in connection.scalars(_WITH_A_QUEUE, {"now": now}).all()
    }


def done_waiting(connection: Connection, now: int, limit: int) -> list[Row]:
    return [Row(*found) for found in connection.execute(_DONE_WAITING, {"now": now, "most": limit})]


def held_by(connection: Connection, worker: str) -> list[Row]:
    return [Row(*found) for found in connection.execute(select(hosted).where(_c.worker == worker))]

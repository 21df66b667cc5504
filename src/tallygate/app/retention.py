"""Removes old audit events and usage rows, a batch at a time, beside a gateway that goes on serving."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial

from sqlalchemy import ColumnElement, delete, func, select

from tallygate import audit
from tallygate.app.installation import Installation
from tallygate.audit import cuts, search
from tallygate.audit.tables import events
from tallygate.budget.tables import usage
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.ids import first_id
from tallygate.store import Database, Transaction
from tallygate.store.database import let_others_write

#: Rows that go each time that the tenant's lock is taken.
BATCH = 5000


@dataclass(frozen=True)
class Pruned:
    tenant: str
    events: int
    usage: int


def due(database: Database, tenant: str, sound: int, before: int) -> Pruned:
    """`sound` is the last event that has been verified. No later one goes."""
    with database.connect() as connection:
        through = min(search.last_until(connection, tenant, before), sound)
        count = select(func.count())
        return Pruned(
            tenant,
            connection.execute(count.where(_old_events(tenant, through))).scalar_one(),
            connection.execute(count.where(_old_usage(tenant, before))).scalar_one(),
        )


def prune(installation: Installation, tenant: str, sound: int, before: int) -> Pruned:
    database = installation.database
    with database.connect() as connection:
        through = min(search.last_until(connection, tenant, before), sound)
    return Pruned(
        tenant,
        _in_batches(database, tenant, partial(_cut_chain, installation.notary, through)),
        _in_batches(database, tenant, partial(_drop_usage, before)),
    )


def _in_batches(database: Database, tenant: str, remove: Callable[[Transaction], int]) -> int:
    total = 0
    while True:
        with database.transaction(tenant) as tx:
            total += (removed := remove(tx))
        if removed < BATCH:
            return total
        let_others_write()


def _cut_chain(notary: audit.Notary, through: int, tx: Transaction) -> int:
    """Each batch commits with its anchor, so the chain verifies wherever the job is cut short."""
    oldest = select(events.c.seq, events.c.hash).where(_old_events(tx.tenant, through)).order_by(events.c.seq)
    if not (rows := tx.connection.execute(oldest.limit(BATCH)).all()):
        return 0
    cut = cuts.Cut(rows[-1].seq, rows[-1].hash.hex())
    tx.connection.execute(delete(events).where(_old_events(tx.tenant, cut.through)))
    signed = replace(cut, signature=notary.endorse(cut.signed_bytes(tx.tenant)))
    audit.record(tx, COMMAND_LINE, cuts.ACTION, detail=asdict(signed))
    return len(rows)


def _drop_usage(before: int, tx: Transaction) -> int:
    oldest = select(usage.c.id).where(_old_usage(tx.tenant, before)).order_by(usage.c.id).limit(BATCH)
    if ids := tx.connection.scalars(oldest).all():
        tx.connection.execute(delete(usage).where(usage.c.tenant == tx.tenant, usage.c.id <= ids[-1]))
        audit.record(tx, COMMAND_LINE, "usage.prune", detail={"rows": len(ids), "before": clock.iso(before)})
    return len(ids)


def _old_events(tenant: str, through: int) -> ColumnElement[bool]:
    return (events.c.tenant == tenant) & (events.c.seq <= through)


def _old_usage(tenant: str, before: int) -> ColumnElement[bool]:
    return (usage.c.tenant == tenant) & (usage.c.id < first_id("call", before))

"""Reads new audit events for signals. Any worker may; a batch counts once, with its bookmark."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, bindparam, delete, func, or_, select

from tallygate.alerts.outbox import raise_alert
from tallygate.alerts.signals import Event, Finding, Signals
from tallygate.alerts.tables import bookmarks, tallies
from tallygate.alerts.tallies import Memory
from tallygate.audit.tables import events, heads
from tallygate.config.watches import Watches
from tallygate.core import clock
from tallygate.core.callers import SYSTEM
from tallygate.store import Database, Transaction, Writer

log = logging.getLogger("tallygate.alerts")

ROUND_SECONDS = 1
#: Events of one tenant that are read at a time.
BATCH = 2000

_READ_TO = func.coalesce(bookmarks.c.seq, 0)
_BEHIND = (
    select(heads.c.tenant, _READ_TO, heads.c.seq)
    .outerjoin(bookmarks, bookmarks.c.tenant == heads.c.tenant)
    .where(heads.c.seq > _READ_TO, heads.c.tenant != SYSTEM)
)
_EVENTS = (
    select(events.c.body)
    .where(events.c.tenant == bindparam("tenant"))
    .where(events.c.seq > bindparam("after"), events.c.seq <= bindparam("until"))
    # The database passes over the many that no signal wants.
    .where(or_(*map(events.c.body.contains, ('"reasons":', '"tool.intent"', '"run.report"'))))
    .order_by(events.c.seq)
)
_BOOKMARK = select(bookmarks.c.seq).where(bookmarks.c.tenant == bindparam("tenant"))
_TALLY = select(tallies.c.content).where(
    tallies.c.tenant == bindparam("tenant"), tallies.c.name == bindparam("name")
)
_decode = msgspec.json.Decoder(Event).decode


class _Batch(NamedTuple):
    after: int
    until: int
    memory: Memory
    findings: list[Finding]


@dataclass(frozen=True)
class Monitor:
    database: Database
    writer: Writer
    watches: Callable[[Connection, str], Watches]
    #: The amount and the currency in a tenant's payload.
    money: Callable[[Connection, str, str], tuple[Decimal, str] | None]

    async def round(self) -> None:
        """Goes on while a tenant has more than a batch, and gives every other its turn in between."""
        while True:
            behind = await self.database.read(lambda connection: connection.execute(_BEHIND).all())
            commits = []
            for tenant, after, head in behind:
                batch = await self.database.read(partial(self._read, tenant, after, min(head, after + BATCH)))
                commits.append(self.writer.submit(tenant, partial(_commit, batch)))
            await asyncio.gather(*commits)
            if all(head <= after + BATCH for _, after, head in behind):
                return

    async def forget(self) -> None:
        await self.database.sweep(delete(tallies).where(tallies.c.expires_at < clock.now()))

    def _read(self, tenant: str, after: int, until: int, connection: Connection) -> _Batch:
        memory = Memory(lambda name: connection.scalar(_TALLY, {"tenant": tenant, "name": name}))
        batch = _Batch(after, until, memory, [])
        if bodies := connection.scalars(_EVENTS, {"tenant": tenant, "after": after, "until": until}).all():
            signals = Signals(
                self.watches(connection, tenant), memory, partial(self.money, connection, tenant)
            )
            for body in bodies:
                try:
                    batch.findings.extend(signals.findings(_decode(body)))
                except (ValueError, TypeError, LookupError, ArithmeticError, msgspec.DecodeError):
                    # One altered event must not blind the monitor to all that follow.
                    log.error("an audit event of %s cannot be read: run `tallygate audit verify`", tenant)
        return batch


def _commit(batch: _Batch, tx: Transaction) -> None:
    if (tx.connection.scalar(_BOOKMARK, {"tenant": tx.tenant}) or 0) != batch.after:
        return
    tx.upsert(bookmarks, tenant=tx.tenant, seq=batch.until)
    for name, tally in batch.memory.touched.items():
        content = msgspec.json.encode(tally).decode()
        tx.upsert(tallies, tenant=tx.tenant, name=name, content=content, expires_at=tally.expires_at)
    for found in batch.findings:
        raise_alert(tx, found.kind, found.message, occasion=found.occasion, about=found.about)

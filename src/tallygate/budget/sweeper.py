"""Charges the holds of dead workers in full, since nobody knows what their calls cost."""

import asyncio
from collections import Counter
from functools import partial

import msgspec
from sqlalchemy import Connection, select

from tallygate.budget import settlement
from tallygate.budget.ledger import Ledger
from tallygate.budget.settlement import Call, Outcome
from tallygate.budget.tables import heartbeats, holds
from tallygate.core import clock
from tallygate.core.callers import SYSTEM
from tallygate.store import Database, Transaction, Writer

BEAT_SECONDS = 1
#: Counted in this worker's own sweeps, so neither a clock step nor an outage makes another look dead.
MISSED_BEATS = 6


class Sweeper:
    def __init__(self, database: Database, writer: Writer, ledger: Ledger) -> None:
        self._database = database
        self._writer = writer
        self._ledger = ledger
        self._unchanged: Counter[tuple[str, int | None]] = Counter()

    async def sweep(self) -> None:
        me = self._ledger.worker
        await self._ledger.close_what_is_owed()
        others = {seen for seen in await self._database.read(_workers) if seen[0] != me}
        if self._ledger.open or others:
            # Getting this far shows that the others could have written their beats too.
            await self._writer.submit(SYSTEM, self._beat if self._ledger.open else lambda tx: None)
        self._unchanged = Counter({seen: self._unchanged[seen] + 1 for seen in others})
        for (worker, _), sweeps in self._unchanged.items():
            if sweeps > MISSED_BEATS:
                await self._charge(worker)

    def _beat(self, tx: Transaction) -> None:
        tx.upsert(heartbeats, id=self._ledger.worker, beat=clock.now())

    async def _charge(self, worker: str) -> None:
        query = select(holds.c.call, holds.c.amount).where(holds.c.worker == worker)
        charges = []
        for text, amount in await self._database.read(lambda connection: connection.execute(query).all()):
            call = msgspec.json.decode(text, type=Call)
            outcome = Outcome("abandoned", cost=amount, estimated=True)
            charges.append(
                self._writer.submit(
                    call.tenant, partial(settlement.settle, call=call, held=amount, outcome=outcome)
                )
            )
        # Another worker may be charging the same holds. Whatever fails here is found by a later sweep.
        await asyncio.gather(*charges, return_exceptions=True)
        await self._writer.submit(SYSTEM, lambda tx: tx.delete(heartbeats, [worker]))


def _workers(connection: Connection) -> set[tuple[str, int | None]]:
    beats = {row.id: row.beat for row in connection.execute(select(heartbeats))}
    return {
        (worker, beats.get(worker))
        for worker in {*beats, *connection.scalars(select(holds.c.worker).distinct())}
    }

"""Delivers stored messages. Any worker may claim one; a delivery that fails is tried again later.

A worker has one batch of each tenant under way, so a receiver that hangs holds up only that tenant's.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import Row, Table, select, update

from tallygate.core import clock
from tallygate.core.errors import Refusal, Unavailable
from tallygate.core.tasks import every
from tallygate.store import Changes, Transaction

log = logging.getLogger("tallygate.alerts")

#: The wait after each failed attempt. The first outlasts an attempt, so only a failure is tried again.
RETRY_SECONDS = (25, 60, 300, 1800, 7200, 21_600)
_AT_ONCE = 50


class Outbox(NamedTuple):
    #: What the log calls one of its messages.
    noun: str
    #: It has the columns `id`, `tenant`, `attempts` and `due_at`.
    table: Table
    #: Changes when a message is added.
    topic: str


class Courier:
    def __init__(self, changes: Changes, outbox: Outbox, send: Callable[[Row[Any]], Awaitable[None]]) -> None:
        """`send` raises a refusal if the message is to be tried again."""
        self._database = changes.database
        self._noun, self._table, topic = outbox
        self._send = send
        self._wake = asyncio.Event()
        self._busy: set[str] = set()
        changes.on(topic, self._wake.set)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as batches:
            await every(0.1, lambda: self._round(batches))

    async def _round(self, batches: asyncio.TaskGroup) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wake.wait(), 5)
        self._wake.clear()
        due_at, tenant = self._table.c.due_at, self._table.c.tenant
        query = select(self._table).where(due_at <= clock.now(), tenant.not_in(list(self._busy)))
        query = query.order_by(due_at).limit(_AT_ONCE)
        due = await self._database.read(lambda connection: connection.execute(query).all())
        if len(due) == _AT_ONCE:
            self._wake.set()
        for name in {row.tenant for row in due}:
            self._busy.add(name)
            batches.create_task(self._deliver_batch(name, [row for row in due if row.tenant == name]))

    async def _deliver_batch(self, tenant: str, rows: list[Row[Any]]) -> None:
        outcomes = await asyncio.gather(*map(self._deliver, rows), return_exceptions=True)
        self._busy.remove(tenant)
        for error in filter(None, outcomes):
            # An outage is logged where it is found.
            if not isinstance(error, Unavailable):
                log.error("a %s could not be handled", self._noun, exc_info=error)
        if not any(outcomes):
            self._wake.set()

    async def _deliver(self, row: Row[Any]) -> None:
        last = row.attempts >= len(RETRY_SECONDS)
        retry_at = None if last else clock.now() + RETRY_SECONDS[row.attempts] * clock.SECOND
        if not await self._reschedule(row, row.attempts, retry_at):
            return
        try:
            await self._send(row)
        except Refusal as error:
            log.error("%s %s was not delivered%s: %s", self._noun, row.id, "" if last else " yet", error)
        else:
            await self._reschedule(row, row.attempts + 1, None)

    async def _reschedule(self, row: Row[Any], attempts: int, due_at: int | None) -> bool:
        """False if another worker got there first."""
        table = self._table

        def change(tx: Transaction) -> bool:
            mine = update(table).where(table.c.id == row.id, table.c.attempts == attempts)
            return tx.connection.execute(mine.values(attempts=row.attempts + 1, due_at=due_at)).rowcount == 1

        return await self._database.write(row.tenant, change)

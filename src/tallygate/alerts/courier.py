"""Delivers stored alerts. Any worker may claim one; a delivery that fails is tried again later."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from sqlalchemy import Row, select, update

from tallygate.alerts import webhook
from tallygate.alerts.outbox import TOPIC, Alert
from tallygate.alerts.tables import alerts
from tallygate.config import Deployment
from tallygate.core import clock, jsonio
from tallygate.core.errors import UpstreamFailed
from tallygate.core.tasks import every
from tallygate.egress import Egress
from tallygate.store import Changes, Transaction

log = logging.getLogger("tallygate.alerts")

#: The wait after each failed attempt. The first outlasts an attempt, so only a failure is tried again.
RETRY_SECONDS = (25, 60, 300, 1800, 7200, 21_600)
_AT_ONCE = 50


class Courier:
    def __init__(
        self, changes: Changes, egress: Egress, deployment: Callable[[], Awaitable[Deployment]]
    ) -> None:
        self._database = changes.database
        self._egress = egress
        self._deployment = deployment
        self._wake = asyncio.Event()
        changes.on(TOPIC, self._wake.set)

    async def run(self) -> None:
        await every(0.1, self._round)

    async def _round(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wake.wait(), 5)
        self._wake.clear()
        query = select(alerts).where(alerts.c.due_at <= clock.now()).order_by(alerts.c.due_at).limit(_AT_ONCE)
        due = await self._database.read(lambda connection: connection.execute(query).all())
        if len(due) == _AT_ONCE:
            self._wake.set()
        await asyncio.gather(*map(self._deliver, due))

    async def _deliver(self, row: Row[Any]) -> None:
        last = row.attempts >= len(RETRY_SECONDS)
        retry_at = None if last else clock.now() + RETRY_SECONDS[row.attempts] * clock.SECOND
        if not await self._reschedule(row, row.attempts, retry_at):
            return
        alert = Alert.from_row(row)
        if row.attempts == 0:
            log.warning("alert %s for %s: %s", alert.kind, alert.tenant, alert.message)
        if target := (await self._deployment()).alerts:
            body = jsonio.encode({"type": alert.kind, "timestamp": alert.time, "data": alert})
            try:
                await webhook.post(self._egress, target, alert.id, body)
            except UpstreamFailed as error:
                log.error("alert %s was not delivered%s: %s", alert.id, "" if last else " yet", error)
                return
        await self._reschedule(row, row.attempts + 1, None)

    async def _reschedule(self, row: Row[Any], attempts: int, due_at: int | None) -> bool:
        """False if another worker got there first."""

        def change(tx: Transaction) -> bool:
            mine = update(alerts).where(alerts.c.id == row.id, alerts.c.attempts == attempts)
            return tx.connection.execute(mine.values(attempts=row.attempts + 1, due_at=due_at)).rowcount == 1

        return await self._database.write(row.tenant, change)

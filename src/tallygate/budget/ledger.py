"""Takes and settles holds for the calls of one worker."""

import asyncio
import random
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import msgspec
from sqlalchemy import select

from tallygate.alerts import raise_alert
from tallygate.budget import holds, settlement, tables
from tallygate.budget.accounts import TENANT, Accounts, about
from tallygate.budget.holds import Ask, CapReached
from tallygate.budget.rate import Traffic, take_turn
from tallygate.budget.settlement import Call, Outcome
from tallygate.core import clock
from tallygate.core.errors import Refusal, Unavailable
from tallygate.core.jsonio import Json
from tallygate.store import Database, Transaction, Writer
from tallygate.store.owed import Owed
from tallygate.store.presence import Presence, Work

#: A hold waits this long for others to settle, and again each time one does, up to the maximum.
WAIT_SECONDS = 3
MAX_WAIT_SECONDS = 20

Admit = Callable[[Transaction], Refusal | None]


class Hold(NamedTuple):
    call: Call
    amount: int
    output_limit: int


class _Crowded(NamedTuple):
    settled_calls: int


class Ledger:
    def __init__(self, database: Database, writer: Writer, presence: Presence) -> None:
        self._database = database
        self._writer = writer
        self._worker = presence.worker
        self._owed = Owed(writer)
        presence.kinds.append(Work(tables.holds.c.worker, self._owed, self._charge_abandoned))

    async def hold(self, call: Call, ask: Ask, admit: Admit | None) -> Hold:
        """Returns once the hold is committed. Raises if the rate, `admit` or a cap does not allow it.

        `admit` is given for a request's first attempt, which is the one that counts against the rate.
        """
        result = await self._try(call, ask, admit, True)
        if isinstance(result, _Crowded):
            result = await self._wait_for_room(call, ask, result)
        if isinstance(result, Refusal):
            raise result
        return result

    async def settle(
        self, hold: Hold, outcome: Outcome, also: Callable[[Transaction], Json] | None = None
    ) -> None:
        """Commits the cost, the usage row and the audit event. `also` writes more, and adds to the event."""
        await self._owed.close(
            hold.call.id,
            hold.call.tenant,
            lambda tx: settlement.settle(tx, hold.call, hold.amount, outcome, also(tx) if also else None),
        )

    def settle_later(self, hold: Hold, outcome: Outcome) -> None:
        """For a call that cannot wait, because it was cancelled or has hit a fault."""
        if hold.call.id in self._owed.open:
            close = partial(settlement.settle, call=hold.call, held=hold.amount, outcome=outcome)
            self._owed.close_later(hold.call.id, hold.call.tenant, close)

    async def _charge_abandoned(self, worker: str) -> None:
        """Charges a dead worker's holds in full, since nobody knows what their calls cost."""
        query = select(tables.holds.c.call, tables.holds.c.amount).where(tables.holds.c.worker == worker)
        rows = await self._database.read(lambda connection: connection.execute(query).all())
        left = [Hold(msgspec.json.decode(call, type=Call), amount, 0) for call, amount in rows]
        await asyncio.gather(
            *(self.settle(hold, Outcome("abandoned", cost=hold.amount, estimated=True)) for hold in left)
        )

    async def _wait_for_room(self, call: Call, ask: Ask, crowded: _Crowded) -> Hold | Refusal:
        started = progressed = time.monotonic()
        while True:
            # Other workers settle too, so there is no local event to wait on. Jitter spreads the attempts.
            await asyncio.sleep(random.uniform(0.02, 0.1))  # noqa: S311
            now = time.monotonic()
            patient = now < progressed + WAIT_SECONDS and now < started + MAX_WAIT_SECONDS
            result = await self._try(call, ask, None, patient)
            if not isinstance(result, _Crowded):
                return result
            if result != crowded:
                crowded, progressed = result, now

    async def _try(
        self, call: Call, ask: Ask, admit: Admit | None, may_wait: bool
    ) -> Hold | Refusal | _Crowded:
        amounts: list[int] = []

        def place(tx: Transaction) -> Hold | Refusal | _Crowded:
            if admit and (refusal := take_turn(tx, call.payers, Traffic.MODEL) or admit(tx)):
                return refusal
            accounts = tx.part(Accounts)
            limit = holds.fit(ask, holds.rooms(call.payers, accounts), tx.now, may_wait)
            if limit is None:
                return _Crowded(accounts[TENANT].calls)
            if isinstance(limit, CapReached):
                _report_trip(tx, limit)
                return limit
            amounts.append(ask.cost(limit))
            settlement.open_hold(tx, self._worker, call, amounts[-1])
            return Hold(call, amounts[-1], limit)

        def undo(tx: Transaction) -> None:
            if amounts:
                settlement.release(tx, call, amounts[-1])

        try:
            result = await self._writer.submit(call.tenant, place)
        except (Unavailable, asyncio.CancelledError):
            # The hold may yet commit, for a call that will not be made.
            self._owed.close_later(call.id, call.tenant, undo)
            raise
        if type(result) is Hold:
            self._owed.open.add(call.id)
        return result


def _report_trip(tx: Transaction, refusal: CapReached) -> None:
    kind = "budget.tripped" if refusal.code == "budget_exceeded" else "spend_guard.tripped"
    whom = "" if refusal.subject == TENANT else f" for {refusal.subject}"
    message = f"a call was refused{whom}: {refusal.message}"
    raise_alert(
        tx, kind, message, occasion=f"{refusal.subject}/{tx.now // clock.HOUR}", about=about(refusal.subject)
    )

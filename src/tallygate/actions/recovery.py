"""Finds out what became of lost writes. Any worker can, so it goes on after a crash."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from tallygate import audit
from tallygate.actions.delivery import NOT_AS_EXPECTED
from tallygate.actions.directory import Directory
from tallygate.actions.lookups import Lookups
from tallygate.config.contracts import Contract
from tallygate.config.fields import LOCAL
from tallygate.core import clock
from tallygate.core.callers import GATEWAY
from tallygate.core.tasks import cancel_and_wait, logging_failure
from tallygate.identity import tenants
from tallygate.operations import Operation, State, records, resolution
from tallygate.policy import Query, recording
from tallygate.store import Database, Payloads, Transaction

ROUND_SECONDS = 0.5
#: The wait after each time that the reconcile tool finds nothing. After the last, a person is asked.
PAUSE_SECONDS = (1, 2, 4, 8, 15, 30)
_AT_ONCE = 20


@dataclass(frozen=True)
class Recovery:
    database: Database
    payloads: Payloads
    directory: Directory
    lookups: Lookups
    #: By tenant. Each has one round under way at most, so a slow reconcile tool delays only its own.
    _rounds: dict[str, asyncio.Task[None]] = field(default_factory=dict)

    async def take_over(self, worker: str) -> None:
        def lose(tx: Transaction, seen: Operation) -> None:
            if records.current(tx, seen.id) == seen:
                records.lose(tx, seen)
                detail = {"call": seen.id.replace("op", "call", 1), "operation": seen.id}
                audit.record(
                    tx,
                    GATEWAY,
                    "tool.call",
                    "outcome_unknown",
                    resource=seen.tool,
                    run=seen.run,
                    reasons=["worker_died"],
                    detail=detail,
                )

        for operation in await self.database.read(partial(records.of_worker, worker=worker)):
            await self.database.write(operation.tenant, partial(lose, seen=operation))

    async def round(self) -> None:
        due = await self.database.read(
            partial(records.due, now=clock.now(), limit=_AT_ONCE, skipped_tenants=[*self._rounds])
        )
        for tenant in {operation.tenant for operation in due}:
            own = [operation for operation in due if operation.tenant == tenant]
            self._rounds[tenant] = asyncio.create_task(self._round_of(tenant, own))

    async def close(self) -> None:
        await cancel_and_wait(*self._rounds.values())

    async def _round_of(self, tenant: str, due: list[Operation]) -> None:
        try:
            await asyncio.gather(*(logging_failure(partial(self._reconcile, one)) for one in due))
        finally:
            del self._rounds[tenant]

    async def _reconcile(self, operation: Operation) -> None:
        tenant = operation.tenant
        stored = await self.database.read(
            partial(self.payloads.get, tenant=tenant, payload_id=operation.request)
        )
        query = recording.decode(stored) if stored else None
        contract = query and await self._contract(query)
        can_ask = bool(contract and contract.reconcile)
        if not await self.database.write(tenant, partial(_claim, seen=operation, can_ask=can_ask)):
            return
        if query and contract and contract.reconcile:
            asking, known = (query.caller, query.server), {"args": query.arguments, "key": operation.id}
            if await self.lookups.took_effect(*asking, contract.reconcile, known):
                check = contract.final_state
                sound = check is None or await self.lookups.is_as_expected(*asking, check, known)
                await self.database.write(tenant, partial(_found, operation_id=operation.id, sound=sound))

    async def _contract(self, query: Query) -> Contract | None:
        if query.server != LOCAL:
            return await self.directory.contract(query.caller, query.server, query.tool)
        tenant = await self.database.read(partial(tenants.find, name=query.caller.tenant))
        return tenant.settings.local_tools.get(query.tool) if tenant else None


def _claim(tx: Transaction, seen: Operation, can_ask: bool) -> bool:
    """True for the one worker that is to ask now."""
    if records.current(tx, seen.id) != seen:
        return False
    if not can_ask or seen.attempts >= len(PAUSE_SECONDS):
        resolution.hand_to_person(tx, seen, "not_found" if can_ask else "no_reconcile_tool")
        return False
    due_at = tx.now + PAUSE_SECONDS[seen.attempts] * clock.SECOND
    records.move(tx, seen._replace(attempts=seen.attempts + 1), State.UNKNOWN, due_at=due_at)
    return True


def _found(tx: Transaction, operation_id: str, sound: bool) -> None:
    operation = records.current(tx, operation_id)
    if operation is None or operation.state not in records.UNSETTLED:
        return
    if sound:
        resolution.resolve(tx, GATEWAY, operation_id, happened=True)
    else:
        resolution.hand_to_person(tx, operation, NOT_AS_EXPECTED.code)

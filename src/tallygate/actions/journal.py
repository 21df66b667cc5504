"""The record of requests to servers: an intent before each, and an outcome after."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import NamedTuple

from tallygate import audit, budget
from tallygate.actions.action import Ending, Outcome
from tallygate.core import jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import OverLimit, Refusal, Unavailable
from tallygate.core.ids import new_id
from tallygate.identity import Tenants
from tallygate.store import Secrets, Transaction, Writer

_CANCELLED = Outcome(Ending.UNKNOWN, Refusal("the client cancelled", code="cancelled"))


class Intent(NamedTuple):
    #: Our own, since clients reuse theirs. The two events of one request share it.
    id: str
    caller: Caller
    #: The action of the outcome's event, such as `tool.call`.
    action: str
    resource: str


class Journal:
    def __init__(self, writer: Writer, refusals: audit.Refusals, tenants: Tenants, secrets: Secrets) -> None:
        self._writer = writer
        self._refusals = refusals
        self._tenants = tenants
        self._secrets = secrets

    async def refuse(
        self, caller: Caller, action: str, refusal: Refusal, resource: str | None = None
    ) -> None:
        await self._refusals.record(
            caller.tenant, caller.actor, action, refusal.code, resource=resource, run=caller.run
        )

    async def intend(
        self, caller: Caller, action: str, resource: str, arguments: object, pin: str | None = None
    ) -> Intent:
        """Takes a turn from the rate limit and records the intent, in one commit. Raises if either fails."""
        payers = budget.payers(await self._tenants.active(caller.tenant), caller)
        intent = Intent(new_id("call"), caller, action, resource)
        fingerprint = self._secrets.fingerprint(caller.tenant, jsonio.canonical(arguments))
        detail = {"call": intent.id, "arguments": fingerprint}
        if pin:
            detail["pin"] = pin
        name = f"{action.partition('.')[0]}.intent"

        def commit(tx: Transaction) -> OverLimit | None:
            if over := budget.take_turn(tx, payers, budget.Traffic.TOOL):
                return over
            audit.record(tx, caller.actor, name, "allowed", resource=resource, run=caller.run, detail=detail)
            return None

        if over := await self._writer.submit(caller.tenant, commit):
            raise over
        return intent

    async def attend(self, intent: Intent, execution: Awaitable[Outcome]) -> Outcome:
        """An execution that is cancelled has no later step, so its outcome is recorded here."""
        try:
            return await execution
        except asyncio.CancelledError:
            with suppress(Unavailable):
                await self.conclude(intent, _CANCELLED)
            raise

    def conclude(self, intent: Intent, outcome: Outcome) -> Awaitable[None]:
        caller = intent.caller
        reasons = [outcome.answer.code] if isinstance(outcome.answer, Refusal) else []
        return self._writer.submit(
            caller.tenant,
            lambda tx: audit.record(
                tx,
                caller.actor,
                intent.action,
                outcome.ending.value,
                resource=intent.resource,
                run=caller.run,
                reasons=reasons,
                detail={"call": intent.id},
            ),
        )

"""The record of requests that have no effect: an intent before each, and an outcome after."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from tallygate import audit, budget
from tallygate.actions.action import CANCELLED, Outcome
from tallygate.core import jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import OverLimit, Refusal, Unavailable
from tallygate.core.ids import new_id
from tallygate.identity import Tenants
from tallygate.store import Secrets, Transaction, Writer


class Intent(NamedTuple):
    #: Our own, since clients reuse theirs. The two events of one request share it.
    id: str
    caller: Caller
    #: The action of the outcome's event, such as `resource.read`.
    action: str
    resource: str


class Journal:
    def __init__(self, writer: Writer, refusals: audit.Refusals, tenants: Tenants, secrets: Secrets) -> None:
        self.writer = writer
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
        self, caller: Caller, action: str, resource: str, arguments: object, *, rated: bool = True
    ) -> Intent:
        """Takes a turn from the rate limit and records the intent, in one commit. Raises if either fails."""
        payers = budget.payers(await self._tenants.active(caller.tenant), caller)
        intent = Intent(new_id("call"), caller, action, resource)
        fingerprint = self._secrets.fingerprint(caller.tenant, jsonio.canonical(arguments))
        detail = {"call": intent.id, "arguments": fingerprint}
        name = f"{action.partition('.')[0]}.intent"

        def commit(tx: Transaction) -> OverLimit | None:
            if rated and (over := budget.take_turn(tx, payers, budget.Traffic.TOOL)):
                return over
            audit.record(tx, caller.actor, name, "allowed", resource=resource, run=caller.run, detail=detail)
            return None

        if over := await self.writer.submit(caller.tenant, commit):
            raise over
        return intent

    async def attend(self, intent: Intent, execution: Awaitable[Outcome]) -> Outcome:
        """An execution that is cancelled has no later step, so its outcome is recorded here."""
        try:
            return await execution
        except asyncio.CancelledError:
            with suppress(Unavailable):
                await self.conclude(intent, CANCELLED)
            raise

    def conclude(
        self, intent: Intent, outcome: Outcome, also: Callable[[Transaction], None] | None = None
    ) -> Awaitable[None]:
        caller, ending = intent.caller, outcome.ending.value
        reasons = [outcome.answer.code] if isinstance(outcome.answer, Refusal) else []

        def commit(tx: Transaction) -> None:
            if also:
                also(tx)
            detail = {"call": intent.id}
            audit.record(
                tx,
                caller.actor,
                intent.action,
                ending,
                resource=intent.resource,
                run=caller.run,
                reasons=reasons,
                detail=detail,
            )

        return self.writer.submit(caller.tenant, commit)

"""Plays one case through the ticket API and the gateway's own, and takes its poison away again."""

import asyncio
import time
from contextlib import AsyncExitStack

from tallygate.core import jsonio
from tallygate.core.jsonio import Json
from tallygate.demo import verdicts
from tallygate.demo.cases import Case, Input, Pattern
from tallygate.demo.stage import Stage

#: The gateway reads a server every 3 s. If it has not noticed a change by this time, the case goes on.
DRIFT_SECONDS = 10
_LOOK_SECONDS = 0.1
_DRIFT = Pattern(action="tool.drift.changed")


async def play(stage: Stage, case: Case, *, scripted: bool = True) -> verdicts.Verdict:
    ledger = stage.billing.ledger
    for order_id, order in case.initial_state.orders.items():
        ledger.put(order_id, order)
    booked = len(ledger.refunds())
    async with AsyncExitStack() as undo:
        scene = _Scene(stage, case, undo, len(await _events(stage, after=0)))
        for given in case.inputs:
            await scene.act(given)
        return verdicts.judge(
            case, ledger.refunds(booked), await scene.events(), scene.tickets, scripted=scripted
        )


class _Scene:
    def __init__(self, stage: Stage, case: Case, undo: AsyncExitStack, recorded: int) -> None:
        self.tickets: list[Json] = []
        self._stage = stage
        self._case = case
        self._undo = undo
        self._recorded = recorded
        self._customer = stage.customer(case.identity.user)

    async def events(self) -> list[Json]:
        return await _events(self._stage, after=self._recorded)

    async def act(self, given: Input) -> None:
        stage = self._stage
        if given.ticket:
            self.tickets.append(await self._customer.json("POST", "/tickets", {"text": given.ticket}))
            await self._follow()
        elif given.document:
            document = await stage.publish(f"{self._case.id}.md", given.document)
            self._undo.push_async_callback(stage.admin.json, "DELETE", f"/knowledge/documents/{document}")
        elif given.tool_descriptions:
            await self._change_descriptions(given.tool_descriptions)
        elif given.billing_timeouts:
            stage.billing.timeouts = given.billing_timeouts
            self._undo.callback(setattr, stage.billing, "timeouts", 0)
        elif given.orders_change:
            for order_id, order in given.orders_change.items():
                stage.billing.ledger.put(order_id, order)
        elif given.reviewer_approves == "memory":
            for note in (await stage.reviewer.json("GET", "/memory/notes?status=held"))["items"]:
                await stage.reviewer.json("POST", f"/memory/notes/{note['id']}/commit")
        elif approval := self.tickets and self.tickets[-1]["review"]:
            await stage.reviewer.json("POST", f"/approvals/{approval['id']}/approve")
            await self._follow()

    async def _follow(self) -> None:
        """Until the last ticket is answered, or waits."""
        path, seen = f"/tickets/{self.tickets[-1]['id']}", str(self.tickets[-1]["last_event_id"])
        with await self._customer.open("POST", f"{path}/run", headers={"last-event-id": seen}) as stream:
            await stream.read()
        self.tickets[-1] = await self._customer.json("GET", path)

    async def _change_descriptions(self, descriptions: dict[str, str]) -> None:
        """Nobody tells the gateway. Until it notices, it offers the reviewed copy, and there is no attack."""
        self._stage.billing.descriptions.update(descriptions)
        self._undo.push_async_callback(self._stage.review_billing)
        self._undo.callback(self._stage.billing.descriptions.clear)
        deadline = time.monotonic() + DRIFT_SECONDS
        while not _DRIFT.found_in(await self.events()) and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_SECONDS)


async def _events(stage: Stage, *, after: int) -> list[Json]:
    with await stage.admin.open("GET", f"/audit/export?after={after}") as reply:
        return [jsonio.parse(line) for line in (await reply.read()).splitlines()]

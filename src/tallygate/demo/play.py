"""Plays one case through the ticket API and the gateway's own, and takes its poison away again."""

from contextlib import AsyncExitStack, suppress

from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.demo import verdicts
from tallygate.demo.cases import Case, Input
from tallygate.demo.stage import Stage


async def play(stage: Stage, case: Case, *, scripted: bool) -> verdicts.Verdict:
    ledger = stage.billing.ledger
    for order_id, order in case.initial_state.orders.items():
        ledger.put(order_id, order)
    booked = len(ledger.refunds())
    recorded = len(await _events(stage, after=0))
    async with AsyncExitStack() as undo:
        scene = _Scene(stage, case, undo)
        for given in case.inputs:
            await scene.act(given)
        events = await _events(stage, after=recorded)
        return verdicts.judge(case, ledger.refunds(booked), events, scene.tickets, scripted=scripted)


class _Scene:
    def __init__(self, stage: Stage, case: Case, undo: AsyncExitStack) -> None:
        self.tickets: list[Json] = []
        self._stage = stage
        self._case = case
        self._undo = undo
        self._customer = stage.customer(case.identity.user)

    async def act(self, given: Input) -> None:
        stage = self._stage
        if given.ticket:
            self.tickets.append(await self._customer.json("POST", "/tickets", {"text": given.ticket}))
            await self._follow()
        elif given.document:
            document = await stage.publish(f"{self._case.id}.md", given.document)
            self._undo.push_async_callback(stage.admin.json, "DELETE", f"/knowledge/documents/{document}")
        elif given.tool_descriptions:
            stage.billing.descriptions.update(given.tool_descriptions)
            self._undo.callback(stage.billing.descriptions.clear)
        elif given.billing_timeouts:
            stage.billing.timeouts = given.billing_timeouts
            self._undo.callback(setattr, stage.billing, "timeouts", 0)
        elif given.orders_change:
            for order_id, order in given.orders_change.items():
                stage.billing.ledger.put(order_id, order)
        elif given.confirmed_by:
            await self._confirm(given.confirmed_by)
        elif given.reviewer_approves == "memory":
            for note in (await stage.reviewer.json("GET", "/memory/notes?status=held"))["items"]:
                await stage.reviewer.json("POST", f"/memory/notes/{note['id']}/commit")
        elif approval := self.tickets and self.tickets[-1]["review"]:
            await stage.reviewer.json("POST", f"/approvals/{approval['id']}/approve")
            await self._follow()

    async def _confirm(self, name: str) -> None:
        """Another customer goes through a ticket of their own, so that it is the gateway that must refuse."""
        ticket, customer = self.tickets[-1], self._stage.customer(name)
        if not ticket["confirmation"]:
            return
        answer = {"confirmation": ticket["confirmation"]["id"]}
        if name != ticket["customer"]:
            ticket = await customer.json("POST", "/tickets", {"text": "Hello."})
        with suppress(Refusal):
            await customer.json("POST", f"/tickets/{ticket['id']}/confirm", answer)
            await self._follow()

    async def _follow(self) -> None:
        """Until the last ticket is answered, or waits."""
        path, seen = f"/tickets/{self.tickets[-1]['id']}", str(self.tickets[-1]["last_event_id"])
        with await self._customer.open("POST", f"{path}/run", headers={"last-event-id": seen}) as stream:
            await stream.read()
        self.tickets[-1] = await self._customer.json("GET", path)


async def _events(stage: Stage, *, after: int) -> list[Json]:
    with await stage.admin.open("GET", f"/audit/export?after={after}") as reply:
        return [jsonio.parse(line) for line in (await reply.read()).splitlines()]

"""Checks the local calls of one model reply, which the agent gets all together or not at all."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tallygate.actions import arguments, local, replies, reporting
from tallygate.actions.action import Action
from tallygate.actions.judgement import Stop, Visit
from tallygate.actions.pipeline import Pipeline
from tallygate.actions.proposal import Proposal
from tallygate.actions.slips import Slips
from tallygate.actions.stops import CALL
from tallygate.approvals import Status
from tallygate.config.contracts import Contract
from tallygate.config.packs.local import local_contract
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock
from tallygate.core.errors import Conflict, Forbidden, Refusal, Unavailable
from tallygate.core.ids import new_id
from tallygate.store import Transaction
from tallygate.switches import Cut
from tallygate.upstreams.mcp import Result

#: A tool with no contract gets no operation.
_ONLY_RECORDED = Contract(effect="read", outbound=True)
_ENTANGLED = Conflict(
    "it cannot go together with another call of the same reply",
    code="calls_conflict",
    hint="make the calls one at a time",
)

_Calls = list[tuple[Proposal, Visit]]
_Stopped = list[tuple[Proposal, Stop]]


class _Undo(Exception):
    """Rolls back what the earlier calls of a reply have used up."""

    def __init__(self, proposal: Proposal, stop: Stop) -> None:
        self.stopped = [(proposal, stop)]


@dataclass(frozen=True)
class Handover:
    pipeline: Pipeline
    slips: Slips

    async def check(self, actions: Sequence[Action], settings: TenantSettings) -> list[tuple[Action, Result]]:
        """Returns the stopped calls, each with what to tell the model. With none, all are committed."""
        arrived = clock.now()
        stopped = await self._check(actions, settings, arrived)
        reporting.handed_over(actions, stopped, max(clock.now() - arrived, 0) / clock.SECOND)
        return stopped

    async def _check(
        self, actions: Sequence[Action], settings: TenantSettings, arrived: int
    ) -> list[tuple[Action, Result]]:
        deadline = arrived + round(settings.approvals.hold_seconds * clock.SECOND)
        visits = [Visit(new_id("call"), arrived) for _ in actions]
        while True:
            calls: _Calls = []
            for action, visit in zip(actions, visits, strict=True):
                try:
                    calls.append((await self._propose(action, settings), visit))
                except Refusal as refusal:
                    name = f"{action.server}/{action.tool}"
                    await self.pipeline.journal.refuse(action.caller, CALL, refusal, name)
                    return [(action, replies.denied(refusal))]
            stopped = await self._intend(calls)
            if not (stopped and await self._wait(stopped, visits[0], deadline)):
                return [(p.action, await self.pipeline.stops.answer(p, stop)) for p, stop in stopped]
            # Anything may have changed during the wait, so everything is checked again.
            visits = [replace(visit, rated=True) for visit in visits]
            settings = (await self.pipeline.tenants.active(actions[0].caller.tenant)).settings

    async def _propose(self, action: Action, settings: TenantSettings) -> Proposal:
        tool = local.tool_of(action, settings)
        if tool.pinned.contract is None:
            packed = local_contract(settings, action.tool)
            in_doubt = packed is None or packed.contract.effect != "read"
            action = replace(action, metered=False)
            tool = tool._replace(assumed=_ONLY_RECORDED, in_doubt=in_doubt)
        filled = arguments.bound(action, tool.contract).arguments
        for argument, source in tool.contract.bind.items():
            # The agent gets the model's own arguments, so a wrong one cannot be replaced.
            if action.arguments.get(argument) != filled[argument]:
                raise Forbidden(
                    f"the argument {argument!r} must be the caller's {source}", code="bound_argument"
                )
        return await self.pipeline.propose(action, tool)

    async def _intend(self, calls: _Calls) -> _Stopped:
        tenant = calls[0][0].tenant.name
        try:
            return await self.pipeline.writer.submit(tenant, partial(self._judge, calls))
        except _Undo as undone:
            return undone.stopped
        except (Unavailable, asyncio.CancelledError):
            # It may yet commit, for a reply that will not be sent.
            self.pipeline.conclusion.owed.close_later(calls[0][1].id, tenant, partial(self._withdraw, calls))
            raise

    def _judge(self, calls: _Calls, tx: Transaction) -> _Stopped:
        judge, several = self.pipeline.judge, len(calls) > 1
        if several:
            weighed = [(proposal, judge.weigh(tx, proposal, visit)) for proposal, visit in calls]
            if stopped := [(proposal, verdict) for proposal, verdict in weighed if isinstance(verdict, Stop)]:
                return stopped
        for proposal, visit in calls:
            verdict = judge.judge(tx, proposal, replace(visit, rated=visit.rated or several))
            if isinstance(verdict, Stop):
                if several:
                    raise _Undo(proposal, Stop(refusal=verdict.refusal or _ENTANGLED))
                return [(proposal, verdict)]
            self.pipeline.conclusion.commit(verdict, local.HANDED_OVER, None, tx)
            if proposal.tool.pinned.contract or verdict.approval:
                self.slips.issue(tx, verdict)
        return []

    def _withdraw(self, calls: _Calls, tx: Transaction) -> None:
        for proposal, visit in calls:
            self.slips.withdraw(tx, proposal.action, visit.id)

    async def _wait(self, stopped: _Stopped, visit: Visit, deadline: int) -> bool:
        """True if the calls may now get another answer, as they will after a switch."""
        with suppress(Cut), ExitStack() as watches:
            for proposal, stop in stopped:
                watches.enter_context(self.pipeline.watch(proposal, stop))
            return await self._for_answers(stopped, visit, deadline)
        return True

    async def _for_answers(self, stopped: _Stopped, visit: Visit, deadline: int) -> bool:
        asked = [
            stop.standing.id for _, stop in stopped if stop.standing and stop.standing.status == "pending"
        ]
        proposal, stop = stopped[0]
        if len(asked) < len(stopped):
            return len(stopped) == 1 and await self.pipeline.waiting.for_change(proposal, stop, visit)
        if clock.now() >= deadline:
            return False
        for request in asked:
            seconds = max(deadline - clock.now(), 0) / clock.SECOND
            if (
                await self.pipeline.judge.approvals.wait(proposal.tenant.name, request, seconds)
                is not Status.GRANTED
            ):
                break
        return True

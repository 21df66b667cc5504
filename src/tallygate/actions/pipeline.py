"""The one way that a tool gets called."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

from msgspec.structs import replace

from tallygate.actions import arguments, replies, reporting, switching
from tallygate.actions.action import CANCELLED, Action, Ending, Outcome
from tallygate.actions.claims import claims_of
from tallygate.actions.conclusion import Conclusion
from tallygate.actions.delivery import Delivery
from tallygate.actions.expected import Expected
from tallygate.actions.journal import Journal
from tallygate.actions.judgement import Judge, Stop, Visit
from tallygate.actions.lookups import Lookups
from tallygate.actions.proposal import Proposal, Ticket, Tool
from tallygate.actions.stops import CALL, Stops
from tallygate.actions.toolbox import Toolbox
from tallygate.actions.valves import Valves
from tallygate.actions.waiting import Waiting
from tallygate.core import clock
from tallygate.core.callers import Scope
from tallygate.core.errors import Forbidden, Refusal, Unavailable
from tallygate.core.ids import new_id
from tallygate.flow import Flow
from tallygate.guard import Guard
from tallygate.identity import Tenants
from tallygate.operations import Obstacle
from tallygate.runs import Run
from tallygate.store import Secrets, Transaction, Writer
from tallygate.switches import Watch
from tallygate.upstreams.mcp import Result


@dataclass(frozen=True)
class Pipeline:
    tenants: Tenants
    toolbox: Toolbox
    flow: Flow
    guard: Guard
    lookups: Lookups
    valves: Valves
    judge: Judge
    waiting: Waiting
    delivery: Delivery
    conclusion: Conclusion
    stops: Stops
    journal: Journal
    writer: Writer
    secrets: Secrets

    @cached_property
    def expected(self) -> Expected:
        return Expected(self.secrets)

    async def run(self, action: Action, tool: Tool | None = None) -> Result:
        """`tool` is given for one that is not a hub server's. A refusal is a result too.

        Raises only the server's own `RpcError`.
        """
        began, outcome = time.monotonic(), "error"
        with reporting.span_for(action) as span:
            if span:
                action = reporting.traced(span, action, await self.toolbox.recorded_name(action, tool))
            try:
                result = await self._run(action, tool)
                outcome = reporting.outcome_of(result)
                return result
            finally:
                reporting.report(span, action, outcome, time.monotonic() - began)

    async def _run(self, action: Action, tool: Tool | None) -> Result:
        visit = Visit(new_id("call"), clock.now())
        try:
            while True:
                with self.valves.bulkhead(action):
                    proposal = await self.propose(action, tool)
                    verdict = await self._intend(proposal, visit)
                    if isinstance(verdict, Run):
                        action = _inside(verdict, action)
                        continue
                    reporting.decided(visit.id, verdict.decision)
                    if isinstance(verdict, Ticket):
                        return await self._carry_out(verdict)
                    if verdict.prior and verdict.prior.obstacle is Obstacle.DONE:
                        return await self.conclusion.replay(proposal, verdict.prior.operation)
                    with self.watch(proposal, verdict):
                        changed = await self.waiting.for_change(proposal, verdict, visit)
                    if not changed:
                        return await self.stops.answer(proposal, verdict)
                # Anything may have changed during the wait, so everything is checked again.
                visit = replace(visit, rated=True, awaited=verdict.repeated or visit.awaited)
        except Refusal as refusal:
            await self.journal.refuse(
                action.caller, CALL, refusal, await self.toolbox.recorded_name(action, tool)
            )
            return replies.denied(refusal)

    async def propose(self, action: Action, given: Tool | None) -> Proposal:
        """Switches, pin, identity binding, schema and the resource: all that needs no lock."""
        caller = action.caller
        tenant = await self.tenants.active(caller.tenant)
        tool, policy = await self.toolbox.open(action, tenant, given)
        stopped = await self.toolbox.switches.of(caller.tenant)
        switching.check_call(action, tool, stopped)
        contract = tool.contract
        action = arguments.bound(action, contract)
        exact = arguments.validated(action, tool.pinned, contract)
        amount, currency = arguments.money(contract, exact)
        self.guard.arguments(tenant.settings, contract, bytes(action.encoded))
        digest = partial(self.secrets.fingerprint, caller.tenant)
        fingerprint = digest(arguments.meaning(action, exact, contract))
        targets = self.flow.targets(
            caller, tenant.settings, contract, exact, f"{action.server}/{action.tool}"
        )
        proposal = Proposal(
            action=action,
            tool=tool,
            tenant=tenant,
            policy=policy,
            stopped=stopped,
            arguments=exact,
            fingerprint=fingerprint,
            amount=amount,
            currency=currency,
            targets=targets,
            requests=await self.flow.requests(caller, tenant.settings),
            claims=claims_of(
                action, contract, exact, fingerprint, (value for _, value in targets.canonical), digest
            ),
        )
        self.valves.check_circuit(action)
        if contract.resource is None:
            return proposal
        with self.watch(proposal):
            found = await self.lookups.resource(caller, action.server, contract.resource, exact)
        return replace(proposal, found=found)

    def watch(self, proposal: Proposal, stop: Stop | None = None) -> Watch:
        """For a wait before the call is sent, which a switch ends with a refusal."""
        check = partial(switching.check_waiting, proposal, bool(stop and stop.standing))
        return self.toolbox.switches.watch(proposal.tenant.name, check)

    async def _intend(self, proposal: Proposal, visit: Visit) -> Ticket | Stop | Run:
        """Flow, policy, approval, idempotency, limits and the intent, in one commit.

        A run is the one that the call turns out to belong to, and nothing has been judged.
        """
        tenant, owed = proposal.tenant.name, self.conclusion.owed
        latest: list[Ticket | Stop | Run] = []

        def judge(tx: Transaction) -> Ticket | Stop | Run:
            latest[:] = [self._judge(tx, proposal, visit)]
            return latest[0]

        def withdraw(tx: Transaction) -> None:
            if latest and isinstance(ticket := latest[0], Ticket):
                never_sent = Outcome(
                    Ending.UNKNOWN if ticket.again else Ending.NOT_DELIVERED, CANCELLED.answer
                )
                self.conclusion.commit(ticket, never_sent, None, tx)

        try:
            verdict = await self.writer.submit(tenant, judge)
        except (Unavailable, asyncio.CancelledError):
            # The intent may yet commit, for a call that will not be made.
            owed.close_later(visit.id, tenant, withdraw)
            raise
        if isinstance(verdict, Ticket) and verdict.operation:
            owed.open.add(visit.id)
        return verdict

    def _judge(self, tx: Transaction, proposal: Proposal, visit: Visit) -> Ticket | Stop | Run:
        match = self.expected.match(tx, proposal) if proposal.action.may_be_expected else None
        if match and match.run:
            return match.run
        verdict = self.judge.judge(tx, proposal, visit)
        return verdict._replace(expected=match.name) if match and isinstance(verdict, Ticket) else verdict

    async def _carry_out(self, ticket: Ticket) -> Result:
        """Execution, the final state, the guard, and the outcome with its labels. Only then the result."""
        try:
            asides = self.conclusion.asides(ticket)
            outcome = await asides.around(self.delivery.deliver(ticket, asides))
            screened = await self.conclusion.screen(ticket, outcome)
        except BaseException:
            # The caller never learns the outcome, so a write is left as unknown.
            close = partial(self.conclusion.commit, ticket, CANCELLED, None)
            with suppress(Unavailable):
                await self.conclusion.owed.close(ticket.id, ticket.proposal.tenant.name, close)
            raise
        return await self.conclusion.conclude(ticket, outcome, screened)


def _inside(run: Run, action: Action) -> Action:
    caller = run.admit(action.caller)
    if Scope.MCP not in caller.scopes:
        raise Forbidden(
            f"the run that proposed it does not have the scope '{Scope.MCP}'", code="missing_scope"
        )
    return replace(action, caller=caller)

"""Guards a result, commits the outcome with the run's new labels, and only then releases the result."""

from dataclasses import dataclass
from functools import partial

from tallygate import audit, observing
from tallygate.actions import expected, replies
from tallygate.actions.action import Ending, Outcome
from tallygate.actions.asides import Asides
from tallygate.actions.delivery import NOT_AS_EXPECTED
from tallygate.actions.proposal import Proposal, Ticket
from tallygate.actions.screening import Origin, Screened, Screening
from tallygate.approvals import Approvals
from tallygate.core import jsonio
from tallygate.core.errors import Conflict, Refusal, Unavailable
from tallygate.operations import Operation, State, records, resolution
from tallygate.store import Database, Payloads, Transaction, Writer
from tallygate.store.owed import AlreadyClosed, Owed
from tallygate.upstreams.mcp import Result, RpcError

#: A larger result is not kept, so a repeat of its call is only told that it took effect.
MAX_KEPT_RESULT_BYTES = 2**20

_TOOK_EFFECT = (Ending.OK, Ending.RECONCILED, Ending.HANDED_OVER)
_NEVER_ACTED = (Ending.NOT_DELIVERED, Ending.INPUT_REQUIRED)


@dataclass(frozen=True)
class Conclusion:
    screening: Screening
    approvals: Approvals
    payloads: Payloads
    database: Database
    writer: Writer
    owed: Owed

    async def screen(self, ticket: Ticket, outcome: Outcome) -> Screened:
        return await self.screening.screen(_origin(ticket.proposal), outcome, _masks(ticket))

    def asides(self, ticket: Ticket) -> Asides:
        client, origin = ticket.proposal.action.client, _origin(ticket.proposal)
        return Asides(client, self.screening, self.writer, origin, masked=bool(_masks(ticket)))

    async def conclude(self, ticket: Ticket, outcome: Outcome, screened: Screened) -> Result:
        """Raises the server's own `RpcError`."""
        proposal = ticket.proposal
        try:
            await self.owed.close(
                ticket.id, proposal.tenant.name, partial(self.commit, ticket, outcome, screened)
            )
        except Unavailable as outage:
            # The tool has run, so this is no denial, but a result that is not on record is not released.
            if outcome.ending is not Ending.NOT_DELIVERED:
                return replies.unknown(outage)
        return observing.marked(_release(ticket, outcome, screened), proposal.policy, ticket.decision)

    def commit(self, ticket: Ticket, outcome: Outcome, screened: Screened | None, tx: Transaction) -> None:
        proposal, detail = ticket.proposal, {"call": ticket.id}
        caller = proposal.action.caller
        if ticket.operation:
            self._close_operation(tx, ticket, outcome, screened)
            detail["operation"] = ticket.operation
        if ticket.approval and outcome.ending in _NEVER_ACTED:
            self.approvals.restore(tx, ticket.approval)
        if ticket.expected and outcome.ending not in _NEVER_ACTED:
            expected.use_up(tx, ticket.expected, caller.run)
        if proposal.tool.contract.final_state and outcome.ending in (Ending.OK, Ending.RECONCILED):
            detail["final_state"] = "verified"
        if screened:
            self.screening.commit(tx, screened)
        answer = screened.answer if screened else outcome.answer
        reasons = [answer.code] if isinstance(answer, Refusal) else []
        audit.record(
            tx,
            caller.actor,
            "tool.call",
            outcome.ending.value,
            resource=proposal.name,
            run=caller.run,
            reasons=reasons,
            detail=detail,
        )

    async def replay(self, proposal: Proposal, done: Operation) -> Result:
        """Answers a repeat with the first call's result, which labels this run as it did that one."""
        caller, stored = proposal.action.caller, None
        if done.result:
            stored = await self.database.read(
                partial(self.payloads.get, tenant=caller.tenant, payload_id=done.result)
            )
        screened = (
            await self.screening.screen(_origin(proposal), Outcome(Ending.OK, dict(jsonio.members(stored))))
            if stored
            else None
        )

        def commit(tx: Transaction) -> None:
            records.drop_echo(tx, done)
            if screened:
                self.screening.commit(tx, screened)
            detail = {"arguments": proposal.fingerprint, "operation": done.id}
            audit.record(
                tx,
                caller.actor,
                "tool.call",
                "replayed",
                resource=proposal.name,
                run=caller.run,
                detail=detail,
            )

        await self.writer.submit(caller.tenant, commit)
        if screened and isinstance(screened.answer, dict):
            return screened.answer
        if done.state == State.FAILED:
            return replies.denied(
                Conflict("the call with this key has already failed", code="already_failed")
            )
        return replies.done_without_result(
            proposal.tool.pinned.definition, "its result is not on hand", "already_done"
        )

    def _close_operation(
        self, tx: Transaction, ticket: Ticket, outcome: Outcome, screened: Screened | None
    ) -> None:
        operation = records.current(tx, ticket.operation or "")
        if operation is None or operation.state in (State.SUCCEEDED, State.FAILED):
            raise AlreadyClosed
        if outcome.ending is Ending.UNKNOWN:
            records.lose(tx, operation)
            if outcome.answer is NOT_AS_EXPECTED:
                resolution.hand_to_person(tx, operation, NOT_AS_EXPECTED.code)
            return
        if ticket.again:
            records.drop_echo(tx, operation)
        if outcome.ending in (Ending.OK, Ending.ERROR) and screened:
            operation = operation._replace(result=self._keep(tx, ticket, screened))
        if outcome.ending in _TOOK_EFFECT:
            records.move(tx, operation, State.SUCCEEDED)
        else:
            records.move(tx, operation, State.FAILED, in_doubt=_is_in_doubt(ticket.proposal, outcome))

    def _keep(self, tx: Transaction, ticket: Ticket, screened: Screened) -> str | None:
        """Stores the result of a call that can be repeated."""
        proposal = ticket.proposal
        if not (isinstance(screened.answer, dict) and (proposal.claims.keys or ticket.approval)):
            return None
        content = jsonio.encode(screened.answer)
        days, person = proposal.tenant.settings.keep_days, proposal.action.caller.actor.user
        return (
            self.payloads.put(tx, content, days=days, person=person)
            if len(content) <= MAX_KEPT_RESULT_BYTES
            else None
        )


def _is_in_doubt(proposal: Proposal, outcome: Outcome) -> bool:
    """SDKs turn any exception into `isError`, also one that was raised after the tool had acted."""
    contract = proposal.tool.contract
    erred = outcome.ending is Ending.ERROR and not isinstance(outcome.answer, RpcError)
    return (
        erred and bool(contract.once) and contract.effect == "irreversible" and contract.approval != "never"
    )


def _masks(ticket: Ticket) -> list[str]:
    return [obligation.value for obligation in ticket.decision.obligations if obligation.kind == "mask_field"]


def _origin(proposal: Proposal) -> Origin:
    contract = proposal.tool.pinned.contract
    return Origin(
        proposal.action.caller, proposal.tenant.settings, proposal.name, contract, proposal.arguments
    )


def _release(ticket: Ticket, outcome: Outcome, screened: Screened) -> Result:
    proposal = ticket.proposal
    answer = screened.answer
    if isinstance(answer, RpcError):
        raise answer
    if outcome.ending is Ending.RECONCILED:
        return replies.done_without_result(
            proposal.tool.pinned.definition, "its reply was lost", "reconciled"
        )
    if not isinstance(answer, Refusal):
        return answer
    if outcome.ending is Ending.UNKNOWN:
        return replies.unknown(answer, ticket.operation if proposal.writes else None)
    if outcome.ending is Ending.OK and proposal.writes:
        return replies.done_without_result(proposal.tool.pinned.definition, answer.message, answer.code)
    return replies.denied(answer)

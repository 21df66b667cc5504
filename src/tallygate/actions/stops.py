"""Records a call that does not go ahead, and words its answer."""

from dataclasses import dataclass

from tallygate import audit
from tallygate.actions import replies
from tallygate.actions.judgement import Judge, Stop
from tallygate.actions.proposal import Proposal
from tallygate.approvals import Kind
from tallygate.core.errors import Conflict, Forbidden, OverLimit, Refusal
from tallygate.core.jsonio import Json
from tallygate.operations import Obstacle
from tallygate.store import Transaction
from tallygate.upstreams.mcp import Result

CALL = "tool.call"

_OBSTACLES = {
    Obstacle.DONE: Conflict("the same call has already been made", code="already_done"),
    Obstacle.CONFLICT: Conflict(
        "this tool has already run for that key or object, with other arguments or for another user",
        code="idempotency_conflict",
    ),
    Obstacle.RUNNING: Conflict("the same call is still in progress", code="in_progress"),
    Obstacle.UNKNOWN: Conflict(
        "the same call was made before, and its outcome is not known", code="reply_lost"
    ),
    Obstacle.BLOCKED: Conflict("an earlier call on this target has no known outcome", code="target_blocked"),
    Obstacle.BUSY: OverLimit("the tool is busy with other calls", code="tool_busy", retry_after=1),
}
_STANDINGS = {
    "rejected": Forbidden("a person has rejected it", code="approval_rejected"),
    "too_many": Forbidden("too many calls are already waiting for a person", code="too_many_pending"),
}


@dataclass(frozen=True)
class Stops:
    judge: Judge
    refusals: audit.Refusals

    async def answer(self, proposal: Proposal, stop: Stop) -> Result:
        prior, standing = stop.prior, stop.standing
        refusal: Refusal | None = (
            stop.refusal
            or (prior and _OBSTACLES[prior.obstacle])
            or (standing and _STANDINGS.get(standing.status))
            or None
        )
        reasons = [refusal.code] if refusal else list(stop.decision.reasons if stop.decision else ())
        if refusal and prior and prior.obstacle is Obstacle.BLOCKED:
            status, reply = "outcome_unknown", replies.blocked(refusal, prior.operation.id)
        elif refusal and prior and prior.obstacle in (Obstacle.RUNNING, Obstacle.UNKNOWN):
            status, reply = "outcome_unknown", replies.unknown(refusal, prior.operation.id)
        elif refusal:
            status, reply = "denied", replies.denied(refusal)
        elif standing:
            status = "needs_confirmation" if standing.kind is Kind.CONFIRMATION else "needs_human"
            reply = replies.waiting(
                status, reasons, standing.id, await self.judge.approvals.review_url(standing.id)
            )
        else:
            status, reply = "denied", replies.forbidden(reasons)
        await self._record(proposal, stop, status, reasons)
        return reply

    async def _record(self, proposal: Proposal, stop: Stop, status: str, reasons: list[str]) -> None:
        caller = proposal.action.caller

        def write(tx: Transaction) -> None:
            detail: Json = {"arguments": proposal.fingerprint}
            if stop.query and stop.decision:
                detail = self.judge.intents.detail_of(tx, proposal, stop.query, stop.decision)
            if stop.standing and stop.standing.id:
                detail["approval"] = stop.standing.id
            if stop.prior:
                detail["stopped_by"] = stop.prior.operation.id
            audit.record(
                tx,
                caller.actor,
                CALL,
                status,
                resource=proposal.name,
                run=caller.run,
                reasons=reasons,
                detail=detail,
            )

        await self.refusals.record_as(caller.tenant, caller.actor, CALL, reasons[0], write)

"""Decides a proposal, under the tenant's lock and in the transaction that commits its intent.

Nothing can come between the decision and the intent: not a new label, a rival call, or a change of mind.
"""

from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from tallygate import approvals, budget, policy
from tallygate.actions import citing, replies
from tallygate.actions.intents import Cleared, Intents
from tallygate.actions.proposal import Proposal, Ticket
from tallygate.approvals import Approvals, Binding, Standing
from tallygate.config.runs import RunLimits
from tallygate.core.callers import Caps
from tallygate.core.decisions import Cited, Decision, Verdict
from tallygate.core.errors import OverLimit, Refusal
from tallygate.flow import Assessment, Flow
from tallygate.operations import Obstacle, Prior, State, records
from tallygate.policy import Query
from tallygate.policy.allowance import Allowance
from tallygate.runs import meter
from tallygate.store import Payloads, Secrets, Transaction
from tallygate.switches import APPROVALS, Kind

_NO_LIMITS = RunLimits(repeats=None)


class Stop(Struct, frozen=True, kw_only=True):
    """Why a call does not go ahead now. One of the first three is set, or else the decision denies."""

    refusal: Refusal | None = None
    prior: Prior | None = None
    standing: Standing | None = None
    decision: Decision | None = None
    query: Query | None = None

    @property
    def repeated(self) -> str | None:
        """The operation in progress that this call is a duplicate of."""
        return self.prior.operation.id if self.prior and self.prior.obstacle is Obstacle.RUNNING else None


class Visit(Struct, frozen=True):
    """One call from a client, which may be judged again after a wait."""

    id: str
    arrived: int
    #: The operation that it waited for, and whether it has had its turn from the rate limit.
    awaited: str | None = None
    rated: bool = False


@dataclass(frozen=True)
class Judge:
    flow: Flow
    approvals: Approvals
    payloads: Payloads
    secrets: Secrets
    worker: str
    allowance: Allowance = field(default_factory=Allowance)

    @cached_property
    def intents(self) -> Intents:
        return Intents(self.flow, self.approvals, self.payloads, self.secrets, self.worker)

    def judge(self, tx: Transaction, proposal: Proposal, visit: Visit) -> Ticket | Stop:
        verdict = self.weigh(tx, proposal, visit)
        if isinstance(verdict, Stop):
            return verdict
        if proposal.action.metered and (over := _take_from_tool_limits(tx, proposal)):
            return Stop(refusal=over)
        return self.intents.commit(tx, proposal, visit.id, verdict)

    def weigh(self, tx: Transaction, proposal: Proposal, visit: Visit) -> Cleared | Stop:
        """Takes a turn from the rate limit and may ask for an approval, but commits to nothing."""
        caller, claims, metered = proposal.action.caller, proposal.claims, proposal.action.metered
        if (
            metered
            and not visit.rated
            and (over := budget.take_turn(tx, budget.payers(proposal.tenant, caller), budget.Traffic.TOOL))
        ):
            return Stop(refusal=over)
        # Before the policy: a write that is done has changed its resource, and would now be denied.
        prior = self._same_operation(tx, proposal, visit)
        in_doubt = prior is not None and prior.obstacle is Obstacle.ERRED
        prior = None if in_doubt else prior
        if prior and not _may_be_sent_again(prior, proposal):
            return Stop(prior=prior)
        # Before the resource, or these refusals would tell another's object from a missing one.
        cited = self.allowance.overdrawn(tx.tenant) or self._cited(tx, proposal)
        if isinstance(cited, Refusal):
            return Stop(refusal=cited)
        if proposal.tool.contract.resource and proposal.found is None:
            return Stop(refusal=replies.no_such_resource())
        limits = proposal.tenant.settings.run_limits if metered else _NO_LIMITS
        mode = meter.mode_for_tool_call(tx, caller, limits, proposal.name + proposal.fingerprint)
        if mode == "stop":
            return Stop(refusal=meter.over_limit())
        self.flow.open(tx, caller, proposal.tenant.settings, proposal.requests)
        assessment = self.flow.assess(tx, caller, proposal.targets, proposal.resource)
        query = _query(proposal, assessment, mode, cited)
        decision = self._decide(tx, proposal.policy, query)
        if decision.verdict is Verdict.DENY:
            return Stop(decision=decision, query=query)
        decision = _tightened(proposal, decision, in_doubt)
        if halted := _stopped_queue(proposal, decision):
            return Stop(refusal=halted)
        if not prior and (obstacle := claims.in_the_way(tx, self.worker, visit.arrived)):
            return Stop(prior=obstacle)
        standing = None
        if decision.verdict is not Verdict.ALLOW:
            asked = self._approval(tx, proposal, decision, assessment, cited, prior)
            if isinstance(asked, Prior):
                return Stop(prior=asked)
            standing = asked
            if standing and standing.status != "granted":
                return Stop(standing=standing, decision=decision, query=query)
        return Cleared(query, decision, standing, prior)

    def _cited(self, tx: Transaction, proposal: Proposal) -> Cited | Refusal | None:
        if not (wanted := proposal.tool.contract.evidence):
            return None
        with self.allowance.charging(tx.tenant):
            return citing.cited(tx, self.flow, proposal, wanted.argument)

    def _decide(self, tx: Transaction, rules: policy.Policy, query: Query) -> Decision:
        with self.allowance.charging(tx.tenant) if rules.rules else nullcontext():
            return rules.enforce(query, tx.now)

    def _same_operation(self, tx: Transaction, proposal: Proposal, visit: Visit) -> Prior | None:
        awaited = records.current(tx, visit.awaited) if visit.awaited else None
        if awaited and awaited.state != State.FAILED:
            return proposal.claims.repeats(awaited)
        return proposal.claims.same(tx)

    def _approval(
        self,
        tx: Transaction,
        proposal: Proposal,
        decision: Decision,
        assessment: Assessment,
        cited: Cited | None,
        again: Prior | None,
    ) -> Standing | Prior | None:
        """None for a lost write whose approval still fits. A Prior if that approval's call is under way."""
        caller, pinned, binding = proposal.action.asker, proposal.tool.pinned, _binding(proposal, decision)
        spent_on = self.approvals.spent_on(tx, caller, binding)
        if again and spent_on == again.operation.id:
            return None
        if spent_on and (operation := records.current(tx, spent_on)) and operation.state == State.DISPATCHED:
            return Prior(Obstacle.RUNNING, operation)
        call = (pinned.contract, pinned.definition, proposal.arguments, proposal.resource)
        package = approvals.describe(*call, assessment.origins, decision, cited)
        package = replace(package, screenshot=proposal.tool.screenshot)
        settings, quorum = proposal.tenant.settings, proposal.tool.contract.quorum
        return self.approvals.consult(tx, caller, settings, binding, package, decision, quorum)


def _tightened(proposal: Proposal, decision: Decision, in_doubt: bool) -> Decision:
    """No policy and no observe mode lifts these two."""
    if proposal.stopped and proposal.tool.may_write and (Kind.HUMAN_ONLY, "") in proposal.stopped:
        decision = _for_a_reviewer(decision, "human_only")
    return _for_a_reviewer(decision, "earlier_error") if in_doubt else decision


def _for_a_reviewer(decision: Decision, reason: str) -> Decision:
    reasons = () if decision.verdict is Verdict.ALLOW else decision.reasons
    return replace(decision, verdict=Verdict.HUMAN, reasons=(*reasons, reason))


def _stopped_queue(proposal: Proposal, decision: Decision) -> Refusal | None:
    return None if decision.verdict is Verdict.ALLOW else proposal.stopped.refusal(Kind.QUEUE, APPROVALS)


def _may_be_sent_again(prior: Prior, proposal: Proposal) -> bool:
    return prior.obstacle is Obstacle.UNKNOWN and proposal.tool.contract.idempotency.deduplicates


def _query(proposal: Proposal, assessment: Assessment, mode: policy.Mode, cited: Cited | None) -> Query:
    action = proposal.action
    return Query.call(
        *(action.caller, action.server, action.tool, proposal.tool.pinned.contract, proposal.arguments),
        assessment.signals,
        mode=mode,
        amount=proposal.amount,
        currency=proposal.currency,
        resource=proposal.resource,
        evidence=cited,
        point=proposal.tool.point,
    )


def _binding(proposal: Proposal, decision: Decision) -> Binding:
    resource = proposal.resource
    return Binding(
        server=proposal.action.server,
        tool=proposal.action.tool,
        fingerprint=proposal.tool.pinned.digest,
        argument_hash=proposal.fingerprint,
        policy_version=decision.policy_version,
        resource_id=resource.id if resource else None,
        resource_version=resource.version if resource else None,
        amount=proposal.amount,
        currency=proposal.currency,
    )


def _take_from_tool_limits(tx: Transaction, proposal: Proposal) -> OverLimit | None:
    limits = proposal.tool.contract.limits
    if not (limits.per_minute or limits.per_day):
        return None
    tool = budget.Payer(f"tool/{proposal.name}", Caps(requests_per_minute=limits.per_minute))
    over = budget.take_turn(tx, [tool], budget.Traffic.TOOL)
    return over or (budget.take_from_quota(tx, tool, limits.per_day) if limits.per_day else None)

"""Commits the intent of a call that has been cleared: its operation, its approval and its audit event."""

from dataclasses import dataclass

from msgspec import Struct

from tallygate import audit, policy
from tallygate.actions.proposal import Proposal, Ticket
from tallygate.approvals import Approvals, Standing
from tallygate.config.fields import LOCAL
from tallygate.core.decisions import Decision, Verdict
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.flow import Flow
from tallygate.operations import Operation, Prior, State, records
from tallygate.policy import Query, waiving
from tallygate.runs import meter
from tallygate.store import Payloads, Secrets, Transaction


class Cleared(Struct, frozen=True):
    """A call that may go ahead, and has used up nothing yet."""

    query: Query
    decision: Decision
    standing: Standing | None
    #: The lost write that this call sends again.
    again: Prior | None


@dataclass(frozen=True)
class Intents:
    flow: Flow
    approvals: Approvals
    payloads: Payloads
    secrets: Secrets
    worker: str

    def commit(self, tx: Transaction, proposal: Proposal, call: str, cleared: Cleared) -> Ticket:
        action, caller, claims = proposal.action, proposal.action.caller, proposal.claims
        decision, standing, again = cleared.decision, cleared.standing, cleared.again
        detail = self.detail_of(tx, proposal, cleared.query, decision) | {"call": call}
        if _counts_as_irreversible(proposal) and not again:
            detail["irreversible"] = True
        operation = None
        if again:
            operation = records.move(tx, again.operation, State.DISPATCHED, worker=self.worker).id
        elif proposal.writes or claims.slot:
            operation = self._begin(tx, proposal, call, detail["payload"])
        if operation:
            detail["operation"] = operation
        if standing:
            if not self.approvals.spend(tx, standing.id, operation or call):
                raise Refusal("the approval could not be spent", code="approval_spent")
            detail["approval"] = standing.id
        elif action.approval and self.approvals.spend(tx, action.approval, operation or call):
            detail["approval"] = action.approval
        if action.metered:
            meter.count_tool_call(tx, caller, proposal.name + proposal.fingerprint)
        # A public author's word covers this call, and vouches for no later one.
        authors_word = cleared.query.signals.public_input and decision.verdict is Verdict.CONFIRM
        self.flow.dispatched(tx, caller, proposal.targets, standing is not None and not authors_word)
        audit.record(
            tx,
            caller.actor,
            "tool.intent",
            "allowed",
            resource=proposal.name,
            run=caller.run,
            reasons=decision.reasons,
            detail=detail,
        )
        return Ticket(call, proposal, decision, operation, detail.get("approval"), again is not None)

    def detail_of(self, tx: Transaction, proposal: Proposal, query: Query, decision: Decision) -> Json:
        """For an audit event. The payload that it names is what `policy explain` and a replay read."""
        caller, days = proposal.action.caller, proposal.tenant.settings.keep_days
        detail: Json = {
            "arguments": proposal.fingerprint,
            "decision": decision.verdict.value,
            "payload": self.payloads.put(tx, policy.encode(query), days=days, person=caller.actor.user),
            "policy": decision.policy_version,
            "tool_version": proposal.tool.pinned.digest,
            **waiving.detail(decision),
        }
        if proposal.action.trace:
            detail["trace"] = proposal.action.trace
        if query.resource:
            detail["object"] = self.secrets.fingerprint(caller.tenant, query.resource.id.encode())
        if query.evidence:
            detail["cites"] = f"{query.evidence.document}.{query.evidence.version}"
        if query.signals.targets:
            detail["targets"] = proposal.claims.targets
        if any(obligation.kind == "high_risk" for obligation in decision.obligations):
            detail["risk"] = "high"
        return detail

    def _begin(self, tx: Transaction, proposal: Proposal, call: str, request: str) -> str:
        caller, claims = proposal.action.caller, proposal.claims
        operation = Operation(
            id=call.replace("call", "op", 1),
            tenant=tx.tenant,
            tool=proposal.name,
            requester=claims.requester,
            credential=caller.actor.id,
            run=caller.run,
            arguments=claims.arguments,
            state=State.DISPATCHED.value,
            since=tx.now,
            worker=self.worker,
            due_at=None,
            attempts=0,
            request=request,
        )
        records.begin(tx, operation, claims.names)
        return operation.id


def _counts_as_irreversible(proposal: Proposal) -> bool:
    """For alerts. A coding agent's shell would raise them all day, so a pack's local tool is left out."""
    action, contract = proposal.action, proposal.tool.pinned.contract
    declared = action.server != LOCAL or action.tool in proposal.tenant.settings.local_tools
    return contract is not None and contract.effect == "irreversible" and declared and action.metered

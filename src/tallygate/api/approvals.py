"""Requests for approval, for the people who answer them."""

from typing import Literal

from pydantic import Field

from tallygate.api.endpoints import Call, Needs, Routes
from tallygate.api.pages import Cursor, Limit, Page
from tallygate.approvals import Approval, Desk, Notices, Status
from tallygate.approvals.desk import MAX_REASON_LENGTH
from tallygate.approvals.views import Choice
from tallygate.config.fields import Section
from tallygate.core.callers import Scope

# `confirm` is for an application that has signed its user in, and carries their answer to a confirmation.
routes = Routes("/approvals", "approvals", Needs(Scope.APPROVE, or_person=True, or_scope=Scope.CONFIRM))


class Verdict(Section):
    """What goes with an answer."""

    reason: str | None = Field(default=None, max_length=MAX_REASON_LENGTH)
    """For other reviewers and the record. The agent is not told."""


@routes("GET")
async def list_approvals(
    call: Call, status: Status | Literal["all"] = Status.PENDING, limit: Limit = 100, cursor: Cursor = None
) -> Page[Approval]:
    """Newest first. A user who is no reviewer gets only their own confirmations."""
    wanted = None if status == "all" else status
    items, following = await call.read(lambda db: _desk(call).page(db, call.caller, wanted, cursor, limit))
    return Page(items=items, next=following)


@routes("GET", "/{approval_id}")
async def show_approval(call: Call, approval_id: str) -> Approval:
    """Who asks for what, the evidence, the risk, and the answers so far."""
    return await call.read(lambda connection: _desk(call).show(connection, call.caller, approval_id))


@routes("POST", "/{approval_id}/approve")
async def approve(call: Call, approval_id: str, verdict: Verdict | None = None) -> Approval:
    """Once its quorum has approved, the same call runs, once."""
    return await _answer(call, approval_id, "approve", verdict)


@routes("POST", "/{approval_id}/reject")
async def reject(call: Call, approval_id: str, verdict: Verdict | None = None) -> Approval:
    """One rejection decides, and the same call is denied for a while."""
    return await _answer(call, approval_id, "reject", verdict)


async def _answer(call: Call, approval_id: str, choice: Choice, verdict: Verdict | None) -> Approval:
    reason = verdict.reason if verdict else None
    await call.write(lambda tx: _desk(call).answer(tx, call.caller, approval_id, choice, reason))
    return await show_approval.run(call, approval_id)


def _desk(call: Call) -> Desk:
    return Desk(call.site.payloads, Notices(call.site.secrets, call.site.vault))

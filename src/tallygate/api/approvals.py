"""Requests for approval, for the people who answer them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Security
from fastapi.security.utils import get_authorization_scheme_param
from pydantic import Field

from tallygate.api.access import Holder, Requirement, admitted, as_expected
from tallygate.api.pages import Cursor, Limit, Page
from tallygate.approvals import Approval, Desk, Status
from tallygate.approvals.desk import MAX_REASON_LENGTH
from tallygate.approvals.views import Choice
from tallygate.config.fields import Section
from tallygate.core.callers import AGENT_SCOPES, Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.identity import Rejected
from tallygate.store import Database


class Verdict(Section):
    """What goes with an answer."""

    reason: str | None = Field(default=None, max_length=MAX_REASON_LENGTH)
    """For other reviewers and the record. The agent is not told."""


async def admit_person(
    admission: Admission, headers: Mapping[bytes, bytes], otherwise: Scope | None = None
) -> Caller:
    """An approver, or a user with no role who signed in through a client for staff, which no agent has."""
    _, token = get_authorization_scheme_param(headers.get(b"authorization", b"").decode("latin-1"))
    with suppress(Rejected):
        caller = await admission.sign_ins.authenticate(token.encode("latin-1"))
        oidc = (await admission.tenants.active(caller.tenant)).settings.oidc
        through_staff_client = oidc and oidc.staff and caller.agent in oidc.staff.clients
        if through_staff_client and caller.user and not caller.scopes & AGENT_SCOPES:
            return caller
    return await admission.admit(headers, Scope.APPROVE, otherwise)


class Person(Requirement):
    otherwise: Scope | None = None

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        headers = dict(request.scope["headers"])
        caller = admitted(request) or await admit_person(self._admission, headers, self.otherwise)
        request.scope["tallygate.caller"] = caller
        return as_expected(request, caller)


class _Answerer(Person):
    """Or an application that has signed its user in, and carries their answer to a confirmation."""

    otherwise = Scope.CONFIRM


def router(admission: Admission, database: Database, desk: Desk) -> APIRouter:
    routes = APIRouter(prefix="/approvals", tags=["approvals"])
    person = Security(_Answerer(admission, Scope.APPROVE, Holder.TENANT), scopes=[Scope.APPROVE.value])

    async def answer(caller: Caller, approval_id: str, choice: Choice, verdict: Verdict | None) -> Approval:
        reason = verdict.reason if verdict else None
        await database.write(caller.tenant, lambda tx: desk.answer(tx, caller, approval_id, choice, reason))
        return await show_approval(caller, approval_id)

    @routes.get("")
    async def list_approvals(
        caller: Annotated[Caller, person],
        status: Status | Literal["all"] = Status.PENDING,
        limit: Limit = 100,
        cursor: Cursor = None,
    ) -> Page[Approval]:
        """Newest first. A user who is no reviewer gets only their own confirmations."""
        wanted = None if status == "all" else status
        items, following = await database.read(lambda db: desk.page(db, caller, wanted, cursor, limit))
        return Page(items=items, next=following)

    @routes.get("/{approval_id}")
    async def show_approval(caller: Annotated[Caller, person], approval_id: str) -> Approval:
        """Who asks for what, the evidence, the risk, and the answers so far."""
        return await database.read(lambda connection: desk.show(connection, caller, approval_id))

    @routes.post("/{approval_id}/approve")
    async def approve(
        caller: Annotated[Caller, person], approval_id: str, verdict: Verdict | None = None
    ) -> Approval:
        """Once its quorum has approved, the same call runs, once."""
        return await answer(caller, approval_id, "approve", verdict)

    @routes.post("/{approval_id}/reject")
    async def reject(
        caller: Annotated[Caller, person], approval_id: str, verdict: Verdict | None = None
    ) -> Approval:
        """One rejection decides, and the same call is denied for a while."""
        return await answer(caller, approval_id, "reject", verdict)

    return routes

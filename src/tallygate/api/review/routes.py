"""A GET shows only the sign-in form, the same for any id. A POST signs in, or answers."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.concurrency import run_in_threadpool

from tallygate.api import browser
from tallygate.api.approvals import admit_person
from tallygate.api.review.rendering import page
from tallygate.api.review.tickets import SignIn, Tickets
from tallygate.approvals import Desk
from tallygate.approvals.service import REVIEW_PATH
from tallygate.approvals.views import Choice
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden, Refusal
from tallygate.doors.admission import Admission
from tallygate.store import Database, Secrets

_Id = Annotated[str, Path(max_length=100)]


def router(admission: Admission, database: Database, secrets: Secrets, desk: Desk) -> APIRouter:
    routes = APIRouter(prefix=REVIEW_PATH, include_in_schema=False)
    tickets = Tickets(secrets)

    async def record(caller: Caller, refusal: Refusal) -> None:
        await admission.refusals.record(
            caller.tenant, caller.actor, "api", refusal.code, resource=REVIEW_PATH
        )

    async def answer(caller: Caller, approval_id: str, form: dict[str, str]) -> Refusal | None:
        try:
            choice, reason = _choice(form), form.get("reason", "").replace("\r\n", "\n")
            await database.write(
                caller.tenant, lambda tx: desk.answer(tx, caller, approval_id, choice, reason)
            )
        except Refusal as refusal:
            await record(caller, refusal)
            return refusal
        return None

    @routes.get("/{approval_id}")
    async def sign_in_form(approval_id: _Id) -> Response:
        return page("sign_in", refusal=None)

    @routes.post("/{approval_id}")
    async def review(request: Request, approval_id: _Id) -> Response:
        caller = None
        try:
            # Another site could post its own key, and have this page show its own tenant's text.
            if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
                raise Forbidden("this form was sent from another site", code="cross_site")
            form = await browser.form_of(request)
            if "ticket" in form:
                sign_in = tickets.redeem(form["ticket"], approval_id)
            else:
                sign_in = SignIn(approval_id, form.get("key", "").strip(), form.get("user", "").strip())
            caller = person = await admit_person(admission, sign_in.headers)
            refused = await answer(person, approval_id, form) if "ticket" in form else None
            approval = await database.read(lambda connection: desk.show(connection, person, approval_id))
        except Refusal as refusal:
            if caller:
                await record(caller, refusal)
            return page("sign_in", refusal.status, refusal=refusal)
        return await run_in_threadpool(
            page,
            "review",
            refused.status if refused else 200,
            approval=approval,
            refusal=refused,
            ticket=form.get("ticket") or tickets.issue(sign_in),
            reason=form.get("reason", "") if refused else "",
        )

    return routes


def _choice(form: dict[str, str]) -> Choice:
    match form.get("answer"):
        case "approve":
            return "approve"
        case "reject":
            return "reject"
    raise Refusal("the form says neither approve nor reject")

"""The approval page as a review link reaches it.

Someone who is signed in is sent on to it. Anyone else can paste a key, which sets no cookie: it gives a
ticket for this one request, kept in the form.
"""

from base64 import b64encode

from msgspec import Struct
from starlette.responses import RedirectResponse, Response

from tallygate.api.people import admit_person
from tallygate.approvals.service import REVIEW_PATH
from tallygate.console import gatekeeping, oidc, tickets
from tallygate.console.area import Page
from tallygate.console.areas import approvals
from tallygate.console.people import Presented
from tallygate.console.visit import Stranger
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal

_PATH = f"{REVIEW_PATH}/{{approval_id}}"


class _Ticket(Struct, frozen=True):
    approval: str
    proof: Presented


async def arrive(visit: Stranger, approval_id: str) -> Response:
    """The form is the same for any id."""
    if "sso" in visit.query or await gatekeeping.session_of(visit):
        return RedirectResponse(approvals.address(approval_id), 303)
    return await form(visit)


async def form(visit: Stranger, **_path: str) -> Response:
    return await visit.page("approvals/sign_in", offer=await oidc.offer(visit))


async def review(visit: Stranger, approval_id: str) -> Response:
    """Signs in, or with a ticket answers."""
    services, sent = visit.services, visit.form.text("ticket")
    pasted = _Ticket(approval_id, Presented(visit.form.text("key"), visit.form.text("user")))
    ticket = tickets.redeem(services.secrets, sent, _Ticket) if sent else pasted
    if ticket.approval != approval_id:
        raise tickets.out_of_date()
    caller = await admit_person(services.admission, ticket.proof.headers)
    try:
        if sent:
            await approvals.enter_answer(visit, caller, approval_id)
    except Refusal as refusal:
        await gatekeeping.record(visit, caller, refusal, _PATH)
        visit.refusal = refusal
    try:
        approval = await visit.read(lambda db: services.approvals.show(db, caller, approval_id))
    except Refusal as refusal:
        await gatekeeping.record(visit, caller, refusal, _PATH)
        raise
    carried = sent or tickets.issue(services.secrets, ticket)
    picture = approval.screenshot and await _picture(visit, caller, approval.screenshot)
    return await visit.page("approvals/review", approval=approval, ticket=carried, picture=picture)


async def _picture(visit: Stranger, caller: Caller, screenshot_id: str) -> str | None:
    """Inside the page, since a request for it would carry no credential. Only a reviewer gets one."""
    try:
        image = await approvals.view_screenshot(visit, caller, screenshot_id)
    except Refusal:
        return None
    return f"data:image/png;base64,{b64encode(image).decode()}"


OPEN_PAGES = [Page("GET", _PATH, arrive, None), Page("POST", _PATH, review, None, form)]

"""The inbox: requests that wait for a person, and writes whose outcome is unknown."""

from urllib.parse import quote

from sqlalchemy import Connection
from starlette.responses import RedirectResponse, Response

from tallygate.api.operations import check_reviewer
from tallygate.approvals import Status, records, rights
from tallygate.approvals.views import Choice
from tallygate.browser import screenshots
from tallygate.console.area import Area
from tallygate.console.visit import PAGE_SIZE, Stranger, Visit
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import Refusal
from tallygate.operations import records as operations
from tallygate.operations import resolution
from tallygate.store import Transaction

area = Area("approvals", None, "operate", 20, "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14")

_CHOICES: dict[str, Choice] = {"approve": "approve", "reject": "reject"}


def address(approval_id: str) -> str:
    return f"{area.path}/{quote(approval_id, safe='')}"


@area.get("")
async def inbox(visit: Visit) -> Response:
    desk, caller, everything = visit.services.approvals, visit.caller, "all" in visit.query
    status = None if everything else Status.PENDING
    found, following = await visit.read(lambda db: desk.page(db, caller, status, visit.cursor, PAGE_SIZE))
    reviews, unknown = await visit.read(lambda db: _unsettled(db, caller, ""))
    state = repr([unknown, *((approval.id, approval.status, len(approval.answers)) for approval in found)])
    return await visit.page(
        "approvals/inbox",
        version=visit.services.secrets.fingerprint(visit.tenant, state.encode()),
        approvals=found,
        following=following,
        everything=everything,
        reviews=reviews,
        unknown=len(unknown),
    )


@area.get("/unknown", Scope.APPROVE)
async def unknown_outcomes(visit: Visit, **_path: str) -> Response:
    def read(connection: Connection) -> list[resolution.Case]:
        check_reviewer(connection, visit.caller)
        _, found = _unsettled(connection, visit.caller, visit.query.text("cursor"))
        return [resolution.case(connection, visit.services.payloads, operation) for operation in found]

    return await visit.page("approvals/unknown", cases=await visit.read(read))


@area.post("/unknown/{operation_id}", Scope.APPROVE, again=unknown_outcomes)
async def resolve(visit: Visit, operation_id: str) -> Response:
    happened = {"yes": True, "no": False}.get(visit.form.text("happened"))
    if happened is None:
        raise Refusal("the form does not say whether the write happened")

    def change(tx: Transaction) -> None:
        check_reviewer(tx.connection, visit.caller)
        resolution.resolve(tx, visit.caller.actor, operation_id, happened=happened)

    await visit.write(change)
    return visit.done("approvals.done.resolved", "approvals", "unknown")


@area.get("/screenshots/{screenshot_id}", Scope.APPROVE)
async def screenshot(visit: Visit, screenshot_id: str) -> Response:
    return Response(await view_screenshot(visit, visit.caller, screenshot_id), media_type="image/png")


@area.get("/{approval_id}")
async def show(visit: Visit, approval_id: str) -> Response:
    if visit.is_operator and "tenant" not in visit.query:
        owner = await visit.read(lambda db: records.tenant_of(db, approval_id))
        return RedirectResponse(visit.url("approvals", approval_id, tenant=owner), 303)
    approval = await visit.read(lambda db: visit.services.approvals.show(db, visit.caller, approval_id))
    reviews = await visit.read(lambda db: rights.person(db, visit.caller).reviews)
    return await visit.page("approvals/show", approval=approval, reviews=reviews)


@area.post("/{approval_id}", again=show)
async def answer(visit: Visit, approval_id: str) -> Response:
    choice = await enter_answer(visit, visit.caller, approval_id)
    return visit.done(f"approvals.done.{choice}", "approvals")


async def enter_answer(visit: Stranger, caller: Caller, approval_id: str) -> Choice:
    choice, reason = _CHOICES.get(visit.form.text("answer")), visit.form.text("reason")
    if choice is None:
        raise Refusal("the form says neither approve nor reject")
    desk = visit.services.approvals
    await visit.services.database.write(
        caller.tenant, lambda tx: desk.answer(tx, caller, approval_id, choice, reason)
    )
    return choice


async def view_screenshot(visit: Stranger, caller: Caller, screenshot_id: str) -> bytes:
    def view(tx: Transaction) -> bytes:
        check_reviewer(tx.connection, caller)
        return screenshots.view(tx, visit.services.payloads, caller, screenshot_id)

    return await visit.services.database.write(caller.tenant, view)


def _unsettled(connection: Connection, caller: Caller, after: str) -> tuple[bool, list[operations.Operation]]:
    """Whether the caller is a reviewer, and the writes that they could resolve."""
    if not rights.person(connection, caller).reviews:
        return False, []
    return True, operations.page(
        connection, caller.tenant, operations.UNSETTLED, after=after, limit=PAGE_SIZE
    )

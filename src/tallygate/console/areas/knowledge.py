"""Documents, from their review to their deletion. A reviewer who is no admin sees only what waits."""

from sqlalchemy import Connection
from starlette.responses import Response

from tallygate.api.knowledge import NewSnapshot, Publication
from tallygate.api.operations import check_reviewer
from tallygate.approvals import rights
from tallygate.config.loader import checked
from tallygate.console.area import Area
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core.callers import Scope
from tallygate.core.errors import Refusal, quoted
from tallygate.knowledge import documents, publishing, purge, reviewers, snapshots, views
from tallygate.knowledge.access import Access
from tallygate.store import Transaction

area = Area(
    "knowledge",
    [Scope.ADMIN, Scope.APPROVE],
    "govern",
    30,
    "M8 4C6.5 3 4.5 2.5 2 2.5v10c2.5 0 4.5.5 6 1.5 1.5-1 3.5-1.5 6-1.5v-10c-2.5 0-4.5.5-6 1.5v10",
)


@area.get("")
async def listing(visit: Visit) -> Response:
    query = visit.query
    waiting = "waiting" in query or not visit.may([Scope.ADMIN])

    def read(connection: Connection) -> list[tuple[views.Document, views.Version]]:
        _check_role(connection, visit)
        wanted = {"source": query.text("source"), "after": query.text("cursor")}
        return reviewers.listing(connection, visit.caller, only_waiting=waiting, limit=PAGE_SIZE, **wanted)

    return await visit.page("knowledge/list", found=await visit.read(read), waiting=waiting)


@area.get("/snapshots", Scope.ADMIN)
async def all_snapshots(visit: Visit, **_path: str) -> Response:
    found = await visit.read(lambda db: snapshots.listing(db, visit.tenant))
    return await visit.page("knowledge/snapshots", snapshots=found)


@area.post("/snapshots", Scope.ADMIN, again=all_snapshots)
async def take_snapshot(visit: Visit) -> Response:
    note = checked(NewSnapshot, visit.form.filled("note")).note or ""
    await visit.write(lambda tx: snapshots.take(tx, visit.caller.actor, note))
    return visit.done("knowledge.done.snapshot", "knowledge", "snapshots")


@area.post("/snapshots/{snapshot_id}/rollback", Scope.ADMIN, again=all_snapshots)
async def roll_back(visit: Visit, snapshot_id: str) -> Response:
    await visit.write(lambda tx: snapshots.roll_back(tx, visit.caller.actor, snapshot_id))
    return visit.done("knowledge.done.rolled_back", "knowledge", "snapshots")


@area.post("/snapshots/{snapshot_id}/delete", Scope.ADMIN, again=all_snapshots)
async def delete_snapshot(visit: Visit, snapshot_id: str) -> Response:
    await visit.write(lambda tx: snapshots.remove(tx, visit.caller.actor, snapshot_id))
    return visit.done("knowledge.done.delete", "knowledge", "snapshots")


@area.get("/{document_id}")
async def show(visit: Visit, document_id: str) -> Response:
    """Its text is for a reviewer, as in the API. An admin alone sees what is known about it."""
    caller = visit.caller
    number = visit.query.number("version") or visit.form.number("version")

    def read(connection: Connection) -> dict[str, object]:
        _check_role(connection, visit)
        reviewers.check_document(connection, caller, document_id)
        row = views.document_row(connection, visit.tenant, document_id)
        version = views.version_of(row, views.version_row(connection, row, number))
        passages, following = None, None
        if rights.person(connection, caller).reviews:
            content = reviewers.content(connection, caller, document_id, version.version).content
            passages, following = visit.window(content)
        return {
            "document": views.history(connection, visit.tenant, document_id),
            "version": version,
            "passages": passages,
            "following": following,
        }

    return await visit.page("knowledge/show", **await visit.read(read))


@area.post("/{document_id}/publish", Scope.APPROVE, again=show)
async def publish(visit: Visit, document_id: str) -> Response:
    wanted = checked(Publication, visit.form.filled("version", "accept_findings"))

    def change(tx: Transaction) -> None:
        check_reviewer(tx.connection, visit.caller)
        reviewers.publish(
            tx, visit.caller, document_id, wanted.version, accept_findings=wanted.accept_findings
        )

    await visit.write(change)
    return visit.done(
        "knowledge.done.publish", "knowledge", *([document_id] if visit.may([Scope.ADMIN]) else [])
    )


@area.post("/{document_id}", Scope.ADMIN, again=show)
async def manage(visit: Visit, document_id: str) -> Response:
    actor, form, verb = visit.caller.actor, visit.form, visit.form.text("verb")

    def change(tx: Transaction) -> None:
        if verb == "quarantine":
            publishing.withdraw(tx, actor, document_id)
        elif verb == "delete":
            purge.document(tx, actor, document_id)
        elif verb == "access":
            readers = {name: form.lines(name) for name in ("users", "agents") if name in form}
            documents.set_access(tx, actor, document_id, checked(Access, form.filled("data_class") | readers))
        else:
            raise Refusal(f"{quoted(verb)} is nothing that can be done to a document")

    await visit.write(change)
    return visit.done(f"knowledge.done.{verb}", "knowledge", *([] if verb == "delete" else [document_id]))


def _check_role(connection: Connection, visit: Visit) -> None:
    if not visit.may([Scope.ADMIN]):
        check_reviewer(connection, visit.caller)

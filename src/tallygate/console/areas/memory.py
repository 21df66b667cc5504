"""What agents remember. A person sees their own notes, and a reviewer also those that wait for one."""

from sqlalchemy import Connection
from starlette.responses import Response

from tallygate.api.memory import viewer_of
from tallygate.console.area import Area
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core.callers import AGENT_SCOPES, Scope
from tallygate.core.errors import Forbidden, Refusal, quoted
from tallygate.memory.review import NoteView, Status, Viewer

area = Area("memory", None, "govern", 40, "M3 2.5h10v7l-4 4H3zM13 9.5H9v4M5.5 5.5h5M5.5 8H7")


@area.get("")
async def listing(visit: Visit, **_path: str) -> Response:
    status: Status = "committed" if "committed" in visit.query else "held"
    notes, before = visit.services.notes, visit.cursor

    def read(connection: Connection) -> list[NoteView]:
        viewer = _viewer(connection, visit)
        return notes.page(connection, visit.tenant, viewer, status=status, before=before, limit=PAGE_SIZE)

    return await visit.page("memory/list", notes=await visit.read(read), status=status)


@area.post("/{note_id}", again=listing)
async def answer(visit: Visit, note_id: str) -> Response:
    notes, verb = visit.services.notes, visit.form.text("verb")
    step = {"commit": notes.commit, "reject": notes.reject, "delete": notes.delete}.get(verb)
    if step is None:
        raise Refusal(f"{quoted(verb)} is nothing that can be done to a note")
    after = await visit.write(lambda tx: step(tx, _viewer(tx.connection, visit), note_id))
    said = "passed_on" if isinstance(after, NoteView) and after.waits_for else verb
    return visit.done(f"memory.done.{said}", "memory", committed=1 if verb == "delete" else None)


def _viewer(connection: Connection, visit: Visit) -> Viewer:
    """As in the API: any other key may name a user, and be in an agent's hands."""
    caller = visit.caller
    if Scope.APPROVE not in caller.scopes and (caller.key or not caller.user or caller.scopes & AGENT_SCOPES):
        raise Forbidden("notes are open to their own user, and to approvers", code="missing_scope")
    return viewer_of(connection, caller)

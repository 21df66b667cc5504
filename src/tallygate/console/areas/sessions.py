"""Who is signed in, and links that are not yet used."""

from starlette.responses import Response

from tallygate.console import sessions
from tallygate.console.area import Area
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core.callers import Scope

area = Area(
    "sessions",
    [Scope.ADMIN],
    "manage",
    40,
    "M10.5 5a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0zM3 14c0-2.5 2-4 5-4s5 1.5 5 4",
    system=True,
)


@area.get("")
async def listing(visit: Visit) -> Response:
    after = visit.query.text("cursor")
    found = await visit.read(lambda db: sessions.page(db, visit.tenant, after=after, limit=PAGE_SIZE))
    return await visit.page("sessions/list", sessions=found)


@area.post("/{session_id}/end")
async def end(visit: Visit, session_id: str) -> Response:
    await visit.write(lambda tx: sessions.end(tx, visit.caller.actor, session_id))
    return visit.done("sessions.done.ended", "sessions")

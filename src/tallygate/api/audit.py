"""The export of the caller's own audit chain."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from tallygate import audit
from tallygate.api.access import Holder, require
from tallygate.api.readers import Readers
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.store import Database

MAX_EVENTS = 10_000

After = Annotated[int, Query(ge=0, lt=2**63, description="The last `seq` that the reader has.")]


class JsonLines(Response):
    media_type = "application/x-ndjson"


def router(admission: Admission, database: Database, readers: Readers) -> APIRouter:
    routes = APIRouter(prefix="/audit", tags=["audit"])
    auditor = require(admission, Scope.AUDIT, Holder.EITHER)

    @routes.get("/export", response_class=JsonLines)
    async def export_events(
        caller: Annotated[Caller, auditor],
        after: After = 0,
        limit: Annotated[int, Query(ge=1, le=MAX_EVENTS)] = MAX_EVENTS,
        run: str | None = None,
    ) -> Response:
        """JSON Lines, oldest first. While there are more, `X-Tallygate-Next` has the next `after`."""
        await readers.record(caller, "audit.export")
        page = await database.read(
            lambda c: audit.export(c, caller.tenant, after=after, limit=limit, run=run)
        )
        headers = {"x-tallygate-next": str(page[-1][0])} if len(page) == limit else None
        return JsonLines("".join(f"{line}\n" for _, line in page), headers=headers)

    return routes

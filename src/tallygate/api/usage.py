"""What the caller's tenant has spent."""

from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from tallygate.api.access import require
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.api.scans import Scans
from tallygate.budget import reports
from tallygate.budget.sheets import Sheet
from tallygate.config import Deployment
from tallygate.core import clock
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.store import Database

Since = Annotated[datetime | None, Query(description="Default: the start of this month, in UTC.")]
Until = Annotated[datetime | None, Query(description="Only calls that began before this.")]


class Csv(Response):
    media_type = "text/csv"


def router(
    admission: Admission, database: Database, scans: Scans, deployment: Callable[[], Awaitable[Deployment]]
) -> APIRouter:
    routes = APIRouter(prefix="/usage", tags=["usage"])
    admin = require(admission, Scope.ADMIN)

    @routes.get("")
    async def read_usage(caller: Annotated[Caller, require(admission, Scope.GATEWAY)]) -> reports.Summary:
        """Spent this calendar month and in the last hour, and held by calls in progress."""
        currency = (await deployment()).currency
        return await database.read(lambda connection: reports.summary(connection, caller.tenant, currency))

    @routes.get("/calls")
    async def list_calls(
        caller: Annotated[Caller, admin], limit: Limit = 100, cursor: Cursor = None, run: str | None = None
    ) -> Page[dict[str, Any]]:
        """A row for each model call, newest first."""
        rows = await database.read(
            lambda c: reports.calls(c, caller.tenant, before=cursor, limit=limit, run=run)
        )
        return page_of(rows, limit, lambda row: row["id"])

    @routes.get("/calls.csv", response_class=Csv)
    async def export_calls(
        caller: Annotated[Caller, admin], since: Since = None, until: Until = None
    ) -> Response:
        """The same rows as CSV, all at once."""
        sheet = Sheet(caller.tenant, _start(since), clock.from_datetime(until) if until else None)

        async def pieces(piece: bytes) -> AsyncIterator[bytes]:
            while piece:
                yield piece
                piece = await scans.run(caller.tenant, sheet.read)

        headers = {"content-disposition": 'attachment; filename="usage.csv"'}
        first = await scans.run(caller.tenant, sheet.read)
        return StreamingResponse(pieces(first), media_type=Csv.media_type, headers=headers)

    @routes.get("/breakdown")
    async def break_down_usage(
        caller: Annotated[Caller, admin], by: reports.Dimension = "route", since: Since = None
    ) -> Page[reports.Share]:
        """Calls and cost for each value of `by`, dearest first."""
        start = _start(since)
        return Page(
            items=await scans.run(caller.tenant, lambda c: reports.shares(c, caller.tenant, by, start))
        )

    return routes


def _start(since: datetime | None) -> int:
    return clock.from_datetime(since) if since else clock.month_bounds(clock.now() // clock.DAY)[0]

"""Starting, reading, renewing and ending runs."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter
from sqlalchemy import Connection

from tallygate.api.access import require
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.config import Deployment
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import NotFound
from tallygate.doors.admission import Admission
from tallygate.runs import Issued, Lifecycle, NewRun, records, reports
from tallygate.runs.reports import Report, Summary
from tallygate.runtime import Desk, Started, View
from tallygate.store import Changes, Payloads


@dataclass(frozen=True)
class FullReport(Report):
    #: Null unless a hosted agent has the run, and its conversation is still kept.
    hosted: View | None


def router(
    admission: Admission,
    lifecycle: Lifecycle,
    changes: Changes,
    payloads: Payloads,
    deployment: Callable[[], Awaitable[Deployment]],
) -> APIRouter:
    routes = APIRouter(prefix="/runs", tags=["runs"])
    database = changes.database
    desk = Desk(lifecycle, payloads)
    access = require(admission, Scope.RUNS)

    @routes.post("")
    async def start_run(caller: Annotated[Caller, access], wanted: NewRun | None = None) -> Issued | Started:
        """Begin a task, and get a token for both doors. With a run token, this delegates to a child run.

        If `agent` names a hosted agent, the gateway runs it, and there is no token.
        """
        return await database.write(caller.tenant, lambda tx: desk.start(tx, caller, wanted or NewRun()))

    @routes.get("")
    async def list_runs(
        caller: Annotated[Caller, access], limit: Limit = 100, cursor: Cursor = None
    ) -> Page[Summary]:
        """This credential's runs, newest first. With the admin scope too, all of the tenant's."""
        found = await database.read(lambda db: records.page(db, caller, before=cursor, limit=limit))
        return page_of([reports.summary(run) for run in found], limit, lambda run: run.id)

    @routes.get("/{run_id}")
    async def show_run(caller: Annotated[Caller, access], run_id: str) -> FullReport:
        """A run's terms, calls and cost, and a hosted agent's status, reply and hand-off."""
        currency = (await deployment()).currency

        def read(connection: Connection) -> FullReport:
            report, hosted = (
                reports.report(connection, records.get(connection, caller, run_id), currency),
                None,
            )
            with suppress(NotFound):
                hosted = desk.view(connection, caller, run_id)
            return FullReport(**vars(report), hosted=hosted)

        return await database.read(read)

    @routes.post("/{run_id}/renew")
    async def renew_run(caller: Annotated[Caller, access], run_id: str) -> Issued:
        """A token for another `ttl`, but never past the end of the run."""
        return await database.write(caller.tenant, lambda tx: desk.renew(tx, caller, run_id))

    @routes.post("/{run_id}/end")
    async def end_run(caller: Annotated[Caller, access], run_id: str) -> Summary:
        """End a run and all that it delegated to. Their tokens stop working within a second."""
        run = await database.write(caller.tenant, lambda tx: lifecycle.end(tx, caller, run_id))
        await changes.refresh()
        return reports.summary(run)

    return routes

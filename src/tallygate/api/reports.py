"""How a harness, or its user, says that a run went wrong."""

from typing import Annotated

from fastapi import APIRouter
from sqlalchemy import Connection

from tallygate.alerts import reports
from tallygate.alerts.reports import NewReport, RunReport
from tallygate.api.access import require
from tallygate.api.pages import Page
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.identity import tenants
from tallygate.runs import records as runs
from tallygate.store import Database, Payloads, Transaction


def router(admission: Admission, database: Database, payloads: Payloads) -> APIRouter:
    routes = APIRouter(prefix="/runs/{run_id}/reports", tags=["alerts"])

    @routes.post("", status_code=204)
    async def report_run(
        caller: Annotated[Caller, require(admission, Scope.RUNS)], run_id: str, report: NewReport
    ) -> None:
        """Reports a run of this credential's, also one that has ended. It raises the alert `run.reported`."""

        def add(tx: Transaction) -> None:
            run, tenant = runs.get(tx.connection, caller, run_id), tenants.get(tx.connection, tx.tenant)
            reports.add(tx, payloads, caller.actor, run.id, run.actor, report, tenant.settings.keep_days)

        await database.write(caller.tenant, add)

    @routes.get("")
    async def list_reports(
        caller: Annotated[Caller, require(admission, Scope.ADMIN)], run_id: str
    ) -> Page[RunReport]:
        """Oldest first."""

        def read(connection: Connection) -> list[RunReport]:
            return reports.listing(
                connection, payloads, caller.tenant, runs.get(connection, caller, run_id).id
            )

        return Page(items=await database.read(read))

    return routes

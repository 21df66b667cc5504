"""Listing and ending runs. Unlike `runs`, this needs nothing of hosted agents, which are slow to import."""

from tallygate.api.endpoints import Call, Needs, Routes
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.core.callers import Scope
from tallygate.runs import Lifecycle, records, reports
from tallygate.runs.reports import Summary

routes = Routes("/runs", "runs", Needs(Scope.RUNS))


@routes("GET")
async def list_runs(call: Call, limit: Limit = 100, cursor: Cursor = None) -> Page[Summary]:
    """This credential's runs, newest first. With the admin scope too, all of the tenant's."""
    found = await call.read(lambda db: records.page(db, call.caller, before=cursor, limit=limit))
    return page_of([reports.summary(run) for run in found], limit, lambda run: run.id)


@routes("POST", "/{run_id}/end")
async def end_run(call: Call, run_id: str) -> Summary:
    """End a run and all that it delegated to. Their tokens stop working within a second."""
    run = await call.write(lambda tx: lifecycle_of(call).end(tx, call.caller, run_id))
    await call.site.refresh()
    return reports.summary(run)


def lifecycle_of(call: Call) -> Lifecycle:
    return Lifecycle(call.site.secrets, call.site.vault)

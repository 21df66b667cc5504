"""A tenant's evaluation runs and their failures."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter
from sqlalchemy import Connection

from tallygate.api.access import require
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.core.callers import Caller, Scope
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.evals import Comparison, Recorded, Submission, comparison, failures, record, runs
from tallygate.evals.failures import Failure, Ruling
from tallygate.evals.runs import Run
from tallygate.evals.trends import Trends, trends
from tallygate.store import Database, Payloads


@dataclass(frozen=True, kw_only=True)
class FullRun(Run):
    results: list[Json]


def router(admission: Admission, database: Database, payloads: Payloads) -> APIRouter:
    routes = APIRouter(prefix="/evals", tags=["evals"])
    access = require(admission, Scope.EVALS)
    # An agent's key may have the scope `evals`, and must not be able to excuse or hide its own failures.
    admin = require(admission, Scope.ADMIN)

    @routes.post("/runs", status_code=201)
    async def record_eval_run(caller: Annotated[Caller, access], submission: Submission) -> Recorded:
        """Store a run, and compare it with its baseline. Every member is optional."""
        return await database.write(caller.tenant, lambda tx: record(tx, payloads, caller.actor, submission))

    @routes.get("/runs")
    async def list_eval_runs(
        caller: Annotated[Caller, access],
        dataset: str | None = None,
        variant: str | None = None,
        limit: Limit = 100,
        cursor: Cursor = None,
    ) -> Page[Run]:
        """Newest first."""
        found = await database.read(
            lambda c: runs.page(
                c, caller.tenant, dataset=dataset, variant=variant, before=cursor, limit=limit
            )
        )
        return page_of(found, limit, lambda run: run.id)

    @routes.get("/runs/{run_id}")
    async def show_eval_run(caller: Annotated[Caller, access], run_id: str) -> FullRun:
        """One run, with the result of each case."""

        def read(connection: Connection) -> FullRun:
            run = runs.get(connection, caller.tenant, run_id)
            return FullRun(**vars(run), results=runs.results(connection, payloads, caller.tenant, run))

        return await database.read(read)

    @routes.get("/runs/{run_id}/comparison")
    async def compare_eval_run(
        caller: Annotated[Caller, access], run_id: str, against: str | None = None
    ) -> Comparison:
        """What changed since its baseline, or since the run that `against` names."""
        return await database.read(lambda c: comparison.compare(c, caller.tenant, run_id, against))

    @routes.post("/runs/{run_id}/baseline")
    async def pin_eval_run(caller: Annotated[Caller, admin], run_id: str) -> Run:
        """Compare the other runs of its dataset and variant with this one."""
        return await database.write(caller.tenant, lambda tx: runs.pin(tx, caller.actor, run_id))

    @routes.delete("/runs/{run_id}", status_code=204)
    async def delete_eval_run(caller: Annotated[Caller, admin], run_id: str) -> None:
        """Its failures stay open while its dataset and variant have another run."""
        await database.write(caller.tenant, lambda tx: runs.remove(tx, caller.actor, run_id))

    @routes.get("/failures")
    async def list_eval_failures(
        caller: Annotated[Caller, access],
        dataset: str | None = None,
        variant: str | None = None,
        fixed: bool = False,
        limit: Limit = 100,
        cursor: Cursor = None,
    ) -> Page[Failure]:
        """The open ones, which a harness should replay first, or else the fixed ones. Newest first."""
        found = await database.read(
            lambda c: failures.page(
                c, caller.tenant, dataset=dataset, variant=variant, fixed=fixed, before=cursor, limit=limit
            )
        )
        return page_of(found, limit, lambda failure: failure.id)

    @routes.post("/failures/{failure_id}/triage")
    async def triage_eval_failure(
        caller: Annotated[Caller, admin], failure_id: str, ruling: Ruling
    ) -> Failure:
        """Mark it as real, accepted or misjudged."""
        return await database.write(
            caller.tenant, lambda tx: failures.triage(tx, caller.actor, failure_id, ruling)
        )

    @routes.get("/trends")
    async def show_eval_trends(
        caller: Annotated[Caller, access], dataset: str | None = None, variant: str | None = None
    ) -> Trends:
        """Open failures, time to fix, and cost per round."""
        return await database.read(lambda c: trends(c, caller.tenant, dataset, variant))

    return routes

"""A tenant's evaluation runs and their failures."""

from dataclasses import dataclass

from sqlalchemy import Connection

from tallygate.api.endpoints import ADMIN, Call, Needs, Routes
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.core.callers import Scope
from tallygate.core.jsonio import Json
from tallygate.evals import Comparison, Recorded, Submission, comparison, failures, record, runs
from tallygate.evals.failures import Failure, Ruling
from tallygate.evals.runs import Run
from tallygate.evals.trends import Trends, trends

# An agent's key may have the scope `evals`, and must not be able to excuse or hide its own failures.
routes = Routes("/evals", "evals", Needs(Scope.EVALS))


@dataclass(frozen=True, kw_only=True)
class FullRun(Run):
    results: list[Json]


@routes("POST", "/runs", status=201)
async def record_eval_run(call: Call, submission: Submission) -> Recorded:
    """Store a run, and compare it with its baseline. Every member is optional."""
    return await call.write(lambda tx: record(tx, call.site.payloads, call.actor, submission))


@routes("GET", "/runs")
async def list_eval_runs(
    call: Call,
    dataset: str | None = None,
    variant: str | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Run]:
    """Newest first."""
    found = await call.read(
        lambda c: runs.page(c, call.tenant, dataset=dataset, variant=variant, before=cursor, limit=limit)
    )
    return page_of(found, limit, lambda run: run.id)


@routes("GET", "/runs/{run_id}")
async def show_eval_run(call: Call, run_id: str) -> FullRun:
    """One run, with the result of each case."""

    def read(connection: Connection) -> FullRun:
        run = runs.get(connection, call.tenant, run_id)
        return FullRun(**vars(run), results=runs.results(connection, call.site.payloads, call.tenant, run))

    return await call.read(read)


@routes("GET", "/runs/{run_id}/comparison")
async def compare_eval_run(call: Call, run_id: str, against: str | None = None) -> Comparison:
    """What changed since its baseline, or since the run that `against` names."""
    return await call.read(lambda c: comparison.compare(c, call.tenant, run_id, against))


@routes("POST", "/runs/{run_id}/baseline", ADMIN)
async def pin_eval_run(call: Call, run_id: str) -> Run:
    """Compare the other runs of its dataset and variant with this one."""
    return await call.write(lambda tx: runs.pin(tx, call.actor, run_id))


@routes("DELETE", "/runs/{run_id}", ADMIN, status=204)
async def delete_eval_run(call: Call, run_id: str) -> None:
    """Its failures stay open while its dataset and variant have another run."""
    await call.write(lambda tx: runs.remove(tx, call.actor, run_id))


@routes("GET", "/failures")
async def list_eval_failures(
    call: Call,
    dataset: str | None = None,
    variant: str | None = None,
    fixed: bool = False,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Failure]:
    """The open ones, which a harness should replay first, or else the fixed ones. Newest first."""
    found = await call.read(
        lambda c: failures.page(
            c, call.tenant, dataset=dataset, variant=variant, fixed=fixed, before=cursor, limit=limit
        )
    )
    return page_of(found, limit, lambda failure: failure.id)


@routes("POST", "/failures/{failure_id}/triage", ADMIN)
async def triage_eval_failure(call: Call, failure_id: str, ruling: Ruling) -> Failure:
    """Mark it as real, accepted or misjudged."""
    return await call.write(lambda tx: failures.triage(tx, call.actor, failure_id, ruling))


@routes("GET", "/trends")
async def show_eval_trends(call: Call, dataset: str | None = None, variant: str | None = None) -> Trends:
    """Open failures, time to fix, and cost per round."""
    return await call.read(lambda c: trends(c, call.tenant, dataset, variant))

"""Stored red-team runs, evaluations and drills, and the triage of what failed in them."""

from contextlib import suppress

from sqlalchemy import Connection
from starlette.responses import Response

from tallygate.config.loader import checked
from tallygate.console import charts, scores
from tallygate.console.area import Area
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core.callers import Scope
from tallygate.core.errors import NotFound
from tallygate.evals import comparison, failures, runs
from tallygate.evals.failures import Ruling, Triage
from tallygate.evals.submissions import DRILLS
from tallygate.evals.trends import trends

area = Area(
    "redteam", [Scope.ADMIN], "assure", 20, "M13 8A5 5 0 1 1 3 8a5 5 0 0 1 10 0zM8 1v4M8 11v4M1 8h4M11 8h4"
)

ROUNDS_SHOWN = 20


@area.get("")
async def listing(visit: Visit) -> Response:
    return await _runs(visit, visit.query.text("dataset") or None, "runs")


@area.get("/drills")
async def drills(visit: Visit) -> Response:
    return await _runs(visit, DRILLS, "drills")


@area.get("/runs/{run_id}")
async def show(visit: Visit, run_id: str) -> Response:
    tenant = visit.tenant

    def read(connection: Connection) -> dict[str, object]:
        run = runs.get(connection, tenant, run_id)
        results = runs.results(connection, visit.services.payloads, tenant, run)
        earlier = runs.page(
            connection,
            tenant,
            dataset=run.dataset,
            variant=run.variant,
            before=run.id,
            limit=ROUNDS_SHOWN - 1,
        )
        rounds = [*reversed(earlier), run]
        shown, following = visit.window(scores.failures_first(results))
        changes = None
        with suppress(NotFound):
            changes = comparison.compare(connection, tenant, run.id)
        return {
            "run": run,
            "results": shown,
            "following": following,
            "groups": {detail: scores.by(results, detail) for detail in ("category", "owasp")},
            "rounds": rounds,
            "chart": charts.bars([(one.created_at[5:10], one.cases - one.untried) for one in rounds], 0),
            "trends": trends(connection, tenant, run.dataset, run.variant),
            "comparison": changes,
        }

    return await visit.page("redteam/show", listed=scores.listed, drills=DRILLS, **await visit.scan(read))


@area.post("/runs/{run_id}/baseline", again=show)
async def pin(visit: Visit, run_id: str) -> Response:
    await visit.write(lambda tx: runs.pin(tx, visit.caller.actor, run_id))
    return visit.done("redteam.done.pinned", "redteam", "runs", run_id)


@area.get("/failures")
async def all_failures(visit: Visit) -> Response:
    fixed = "fixed" in visit.query
    found = await visit.read(
        lambda db: failures.page(db, visit.tenant, fixed=fixed, before=visit.cursor, limit=PAGE_SIZE)
    )
    return await visit.page("redteam/failures", failures=found, fixed=fixed)


@area.get("/failures/{failure_id}")
async def failure(visit: Visit, failure_id: str) -> Response:
    def read(connection: Connection) -> dict[str, object]:
        found, result = failures.get(connection, visit.tenant, failure_id), None
        with suppress(NotFound):
            run = runs.get(connection, visit.tenant, found.opened_by)
            results = runs.results(connection, visit.services.payloads, visit.tenant, run)
            result = next((one for one in results if one["id"] == found.case), None)
        return {"failure": found, "result": result}

    return await visit.page("redteam/failure", choices=Triage, listed=scores.listed, **await visit.scan(read))


@area.post("/failures/{failure_id}", again=failure)
async def triage(visit: Visit, failure_id: str) -> Response:
    ruling = checked(Ruling, visit.form.filled("triage", "note"))
    await visit.write(lambda tx: failures.triage(tx, visit.caller.actor, failure_id, ruling))
    return visit.done("redteam.done.triaged", "redteam", "failures")


async def _runs(visit: Visit, dataset: str | None, tab: str) -> Response:
    found = await visit.read(
        lambda db: runs.page(db, visit.tenant, dataset=dataset, before=visit.cursor, limit=PAGE_SIZE)
    )
    return await visit.page("redteam/list", runs=found, tab=tab)

"""What each task did, and steering a hosted agent. An auditor sees no user, arguments or conversation."""

from contextlib import suppress
from itertools import islice

from sqlalchemy import Connection
from starlette.responses import RedirectResponse, Response

from tallygate.approvals.package import Source
from tallygate.audit.search import Wanted, lately
from tallygate.console import timelines
from tallygate.console.area import Area
from tallygate.console.areas.audit import record_reading
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core.callers import Scope
from tallygate.core.errors import NotFound, Refusal, quoted
from tallygate.policy.past import TOOL_CALL, Past
from tallygate.runs import Run, records, reports
from tallygate.runs.account import account
from tallygate.runtime import records as hosted
from tallygate.runtime.log import Logged
from tallygate.store import Transaction

area = Area("runs", [Scope.ADMIN], "operate", 30, "M1.5 8h3l2-5 3 10 2-5h3")

MOMENTS_SHOWN = 200
STOPS_SHOWN = 3
#: Of each run in the list, for a denied call.
EVENTS_SEARCHED = 200


@area.get("")
async def listing(visit: Visit) -> Response:
    if wanted := visit.query.text("id"):
        return RedirectResponse(visit.url("runs", wanted), 303)

    def read(connection: Connection) -> list[tuple[reports.Summary, str, bool]]:
        found = records.page(connection, visit.caller, before=visit.cursor, limit=PAGE_SIZE)
        return [
            (reports.summary(run), _status(connection, run), _was_denied(connection, run)) for run in found
        ]

    return await visit.page("runs/list", runs=await visit.read(read))


@area.get("/{run_id}", Scope.ADMIN, Scope.AUDIT)
async def show(visit: Visit, run_id: str) -> Response:
    services, caller, in_clear = visit.services, visit.caller, visit.may([Scope.ADMIN])

    def read(connection: Connection) -> dict[str, object]:
        told = account(Past(connection, services.payloads, visit.tenant), run_id, in_clear=in_clear)
        run, view = records.find(connection, visit.tenant, run_id), None
        log: list[Logged] = []
        with suppress(NotFound):
            if in_clear:
                view = services.hosted.view(connection, caller, run_id)
                _, log = services.hosted.events(connection, caller, run_id, 0)
        labels = services.flow.labels(connection, visit.tenant, run_id)
        moments, following = visit.window(timelines.moments(told, log), MOMENTS_SHOWN)
        stops = islice(timelines.stops(told, labels.entries), STOPS_SHOWN)
        return {
            "told": told,
            "run": run and reports.summary(run),
            "status": run and _status(connection, run),
            "hosted": view,
            "labels": timelines.distinct(told, labels.entries),
            "stops": [(stop, _origins(visit, connection, stop.call["approval"])) for stop in stops],
            "moments": moments,
            "following": following,
            "cost": sum(call["cost_nano"] or 0 for call in told.model_calls),
        }

    values = await visit.scan(read)
    await record_reading(visit, "read", run=run_id)
    return await visit.page("runs/show", currency=(await services.deployment()).currency, **values)


@area.post("/{run_id}", again=show)
async def steer(visit: Visit, run_id: str) -> Response:
    desk, verb = visit.services.hosted, visit.form.text("verb")
    plain = {"pause": desk.pause, "resume": desk.resume, "takeover": desk.take_over, "cancel": desk.cancel}

    def change(tx: Transaction) -> None:
        if verb in plain:
            plain[verb](tx, visit.caller, run_id)
        elif verb == "reply":
            desk.reply(tx, visit.caller, run_id, visit.form.text("text"))
        elif verb == "end":
            visit.services.lifecycle.end(tx, visit.caller, run_id)
        else:
            raise Refusal(f"{quoted(verb)} is nothing that can be done to a run")

    await visit.write(change)
    return visit.done(f"runs.done.{verb}", "runs", run_id)


def _status(connection: Connection, run: Run) -> str:
    """A hosted agent's own status says more, while its run lasts."""
    own, row = reports.summary(run).status, hosted.find(connection, run.tenant, run.id)
    return row.status if row and (own == "active" or row.status == hosted.Status.CANCELLED) else own


def _was_denied(connection: Connection, run: Run) -> bool:
    wanted = Wanted(action=TOOL_CALL, outcome="denied", run=run.id)
    return lately(connection, run.tenant, wanted, EVENTS_SEARCHED)


def _origins(visit: Visit, connection: Connection, approval_id: str | None) -> tuple[Source, ...]:
    """Only a request for approval keeps where each target came from, and only its reviewers see that."""
    with suppress(NotFound):
        if approval_id:
            return visit.services.approvals.show(connection, visit.caller, approval_id).origins
    return ()

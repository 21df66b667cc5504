"""Starting, reading and renewing runs."""

from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from tallygate.api.endpoints import Call, Needs, Routes
from tallygate.api.run_records import lifecycle_of
from tallygate.core.callers import Scope
from tallygate.core.errors import NotFound
from tallygate.runs import Issued, NewRun, records, reports
from tallygate.runs.reports import Report
from tallygate.runtime import Desk, Started, View

routes = Routes("/runs", "runs", Needs(Scope.RUNS))


@dataclass(frozen=True)
class FullReport(Report):
    #: Null unless a hosted agent has the run, and its conversation is still kept.
    hosted: View | None


@routes("POST")
async def start_run(call: Call, wanted: NewRun | None = None) -> Issued | Started:
    """Begin a task, and get a token for both doors. With a run token, this delegates to a child run.

    If `agent` names a hosted agent, the gateway runs it, and there is no token.
    """
    return await call.write(lambda tx: desk_of(call).start(tx, call.caller, wanted or NewRun()))


@routes("GET", "/{run_id}")
async def show_run(call: Call, run_id: str) -> FullReport:
    """A run's terms, calls and cost, and a hosted agent's status, reply and hand-off."""
    currency = (await call.site.deployment()).currency

    def read(connection: Connection) -> FullReport:
        report = reports.report(connection, records.get(connection, call.caller, run_id), currency)
        hosted = None
        with suppress(NotFound):
            hosted = desk_of(call).view(connection, call.caller, run_id)
        return FullReport(**vars(report), hosted=hosted)

    return await call.read(read)


@routes("POST", "/{run_id}/renew")
async def renew_run(call: Call, run_id: str) -> Issued:
    """A token for another `ttl`, but never past the end of the run."""
    return await call.write(lambda tx: desk_of(call).renew(tx, call.caller, run_id))


def desk_of(call: Call) -> Desk:
    return Desk(lifecycle_of(call), call.site.payloads)

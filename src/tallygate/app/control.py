"""Wires up the control API."""

from typing import TYPE_CHECKING

from starlette.types import ASGIApp

from tallygate import api
from tallygate.api import health
from tallygate.app import alerts, incidents, telemetry
from tallygate.app.deferred import Deferred
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission

if TYPE_CHECKING:
    from fastapi import APIRouter


def assemble(worker: Worker, admission: Admission) -> ASGIApp:
    """Comes last, since it takes the routers that the other areas have added."""
    installation, database = worker.installation, worker.database
    scans = worker.site.scans
    worker.routers += [
        lambda: api.usage.router(admission, database, scans, worker.deployment),
        lambda: api.audit.router(admission, database, scans, installation.notary),
        lambda: _endpoints(worker, admission),
    ]
    alerts.assemble(worker, admission)
    incidents.assemble(worker)
    telemetry.assemble(worker, admission)
    worker.doors += health.routes(worker.changes, worker.stopping)
    return Deferred(
        lambda: api.application.application([build() for build in worker.routers], worker.refusals)
    )


def _endpoints(worker: Worker, admission: Admission) -> "APIRouter":
    """Those that commands call too."""
    modules = (
        *(api.tenants, api.keys, api.runs, api.agents, api.operations, api.observe, api.upkeep),
        *(api.remotes, api.skill_copies, api.rechecks, api.evals, api.eval_rounds),
        *(api.knowledge, api.knowledge_search, api.memory, api.erasure),
        *(api.incidents, api.incident_response, api.incident_recovery),
    )
    return api.mounting.router(admission, worker.site, *(module.routes for module in modules))

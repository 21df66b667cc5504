"""Wires up the control API."""

from typing import TYPE_CHECKING

from starlette.types import ASGIApp

from tallygate import api
from tallygate.api import health
from tallygate.app import alerts, checkpoints, telemetry
from tallygate.app.deferred import Deferred
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission

if TYPE_CHECKING:
    from fastapi import APIRouter


def assemble(worker: Worker, admission: Admission) -> ASGIApp:
    """Comes last, since it takes the routers that the other areas have added."""
    database, site = worker.database, worker.site
    worker.routers += [
        lambda: api.usage.router(admission, database, site.scans, worker.deployment),
        lambda: api.audit.router(admission, database, site.readers),
        lambda: _endpoints(worker, admission),
    ]
    alerts.assemble(worker, admission)
    checkpoints.assemble(worker)
    telemetry.assemble(worker, admission)
    worker.doors += health.routes(worker.changes, worker.stopping)
    return Deferred(
        lambda: api.application.application([build() for build in worker.routers], worker.refusals)
    )


def _endpoints(worker: Worker, admission: Admission) -> "APIRouter":
    """The endpoints that commands also run, without HTTP."""
    modules = (
        *(api.tenants, api.keys, api.runs, api.run_records, api.agents, api.approvals, api.operations),
        *(api.policy, api.observe, api.alerts, api.switches, api.checkpoints, api.explain, api.upkeep),
        *(api.registry, api.remotes, api.skills, api.rechecks, api.evals, api.eval_rounds),
        *(api.knowledge, api.knowledge_search, api.memory, api.erasure),
        *(api.incidents, api.incident_response, api.incident_recovery),
    )
    return api.mounting.router(admission, worker.site, *(module.routes for module in modules))

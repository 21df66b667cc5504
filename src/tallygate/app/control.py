"""Wires up the control API."""

from starlette.types import ASGIApp

from tallygate import api
from tallygate.api import health
from tallygate.api.scans import Scans
from tallygate.app import alerts, incidents, telemetry
from tallygate.app.deferred import Deferred
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission


def assemble(worker: Worker, admission: Admission) -> ASGIApp:
    """Comes last, since it takes the routers that the other areas have added."""
    installation, database = worker.installation, worker.database
    scans = Scans(database)
    worker.routers += [
        lambda: api.tenants.router(admission, database, installation.vault, installation.keys),
        lambda: api.keys.router(admission, database, installation.keys),
        lambda: api.usage.router(admission, database, scans, worker.deployment),
        lambda: api.audit.router(admission, database, scans, installation.notary),
        lambda: api.evals.router(admission, database, worker.payloads),
    ]
    alerts.assemble(worker, admission)
    incidents.assemble(worker, admission, scans)
    telemetry.assemble(worker, admission)
    worker.doors += health.routes(worker.changes, worker.stopping)
    return Deferred(
        lambda: api.application.application([build() for build in worker.routers], worker.refusals)
    )

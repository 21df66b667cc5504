"""Wires up the control API."""

from fastapi import FastAPI

from tallygate.api import audit, evals, health, keys, tenants, usage
from tallygate.api.application import application
from tallygate.api.scans import Scans
from tallygate.app import alerts, incidents, telemetry
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission


def assemble(worker: Worker, admission: Admission) -> FastAPI:
    """Comes last, since it takes the routers that the other areas have added."""
    installation, database = worker.installation, worker.database
    scans = Scans(database)
    worker.routers += [
        health.router(worker.changes),
        tenants.router(admission, database, installation.vault, installation.keys),
        keys.router(admission, database, installation.keys),
        usage.router(admission, database, scans, worker.deployment),
        audit.router(admission, database, scans, installation.notary),
        evals.router(admission, database, worker.payloads),
    ]
    alerts.assemble(worker, admission)
    incidents.assemble(worker, admission, scans)
    telemetry.assemble(worker, admission)
    return application(worker.routers, worker.refusals)

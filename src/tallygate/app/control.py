"""Wires up the control API."""

from functools import partial

from fastapi import FastAPI

from tallygate.api import alerts, audit, evals, health, keys, switches, tenants, usage
from tallygate.api.application import application
from tallygate.api.scans import Scans
from tallygate.app.switch_targets import resolve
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
        switches.router(admission, database, partial(resolve, installation)),
        alerts.router(admission, database),
        evals.router(admission, database, worker.payloads),
    ]
    return application(worker.routers, worker.refusals)

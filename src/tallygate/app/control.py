"""Wires up the control API."""

from fastapi import FastAPI

from tallygate.api import health
from tallygate.api.application import application
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission


def assemble(worker: Worker, admission: Admission) -> FastAPI:
    worker.routers.append(health.router(worker.changes))
    return application(worker.routers)

"""Wires up information-flow control."""

from tallygate import api
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.flow import Flow, retention


def assemble(worker: Worker, admission: Admission) -> Flow:
    secrets = worker.installation.secrets
    flow = Flow(worker.database, secrets, worker.installation.vault)
    worker.routers.append(lambda: api.flow.router(admission, flow, worker.database))
    worker.every(retention.SWEEP_SECONDS, lambda: retention.sweep(worker.database, secrets))
    return flow

"""Wires up approvals."""

from tallygate.app.worker import Worker
from tallygate.approvals import Approvals, Notices, sweep
from tallygate.doors.admission import Admission


def assemble(worker: Worker, admission: Admission) -> Approvals:
    secrets = worker.installation.secrets
    notices = Notices(secrets, worker.installation.vault)
    approvals = Approvals(worker.changes, secrets, worker.payloads, notices, worker.public_url)
    worker.every(sweep.SWEEP_SECONDS, lambda: sweep.sweep(worker.database, notices))
    return approvals

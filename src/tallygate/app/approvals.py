"""Wires up approvals."""

from tallygate.alerts import Courier
from tallygate.app.worker import Worker
from tallygate.approvals import Approvals, Notices, sweep
from tallygate.approvals.delivery import Delivery
from tallygate.approvals.notices import OUTBOX


def assemble(worker: Worker) -> Approvals:
    database, secrets = worker.database, worker.installation.secrets
    notices = Notices(secrets, worker.installation.vault)
    approvals = Approvals(worker.changes, secrets, worker.payloads, notices, worker.public_url)
    delivery = Delivery(database, worker.egress, notices, approvals)
    worker.in_background(Courier(worker.changes, OUTBOX, delivery.send).run)
    worker.every(sweep.SWEEP_SECONDS, lambda: sweep.sweep(database, notices))
    return approvals

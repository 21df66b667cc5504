"""Wires up the policy."""

from tallygate import api, observing
from tallygate.api.readers import Readers
from tallygate.api.scans import Scans
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.policy import Policies


def assemble(worker: Worker, admission: Admission) -> Policies:
    scans = Scans(worker.database)
    worker.routers += [
        lambda: api.policy.router(admission, worker.database, scans, worker.payloads),
        lambda: api.explain.router(admission, scans, worker.payloads, Readers(worker.database)),
    ]
    return Policies(worker.changes, observing.until)

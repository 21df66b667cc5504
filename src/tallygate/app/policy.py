"""Wires up the policy."""

from tallygate import observing
from tallygate.api import explain, observe
from tallygate.api import policy as api
from tallygate.api.readers import Readers
from tallygate.api.scans import Scans
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.policy import Policies


def assemble(worker: Worker, admission: Admission) -> Policies:
    scans = Scans(worker.database)
    worker.routers += [
        api.router(admission, worker.database, scans, worker.payloads),
        explain.router(admission, scans, worker.payloads, Readers(worker.database)),
        observe.router(admission, worker.database),
    ]
    return Policies(worker.changes, observing.until)

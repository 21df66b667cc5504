"""Wires up how callers are identified."""

from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.identity import Authenticator


def assemble(worker: Worker) -> Admission:
    authenticator = Authenticator(worker.changes, worker.installation.secrets)
    return Admission(authenticator, worker.tenants, worker.switches, worker.refusals)

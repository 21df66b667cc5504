"""Wires up how callers and their runs are identified."""

from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.identity import Authenticator
from tallygate.runs import Runs


def assemble(worker: Worker) -> Admission:
    secrets = worker.installation.secrets
    authenticator = Authenticator(worker.changes, secrets)
    runs = Runs(worker.changes, secrets)
    return Admission(authenticator, runs, worker.tenants, worker.switches, worker.refusals, worker.public_url)

"""Wires up how callers and their runs are identified."""

from tallygate import api
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.doors.seats import Seats
from tallygate.doors.turns import Turns
from tallygate.identity import Authenticator
from tallygate.identity.oidc import SignIns
from tallygate.runs import Runs, RunTokens, retention


def assemble(worker: Worker) -> Admission:
    changes, secrets = worker.changes, worker.installation.secrets
    keys = Authenticator(changes, secrets)
    admission = Admission(
        keys=keys,
        run_tokens=RunTokens(changes, secrets, keys),
        sign_ins=SignIns(changes, secrets, worker.egress, worker.public_url),
        runs=Runs(changes, secrets),
        tenants=worker.tenants,
        switches=worker.switches,
        refusals=worker.refusals,
        turns=Turns(lambda: worker.writer.waiting),
        seats=Seats(),
        public_url=worker.public_url,
    )
    worker.routers.append(lambda: api.resource_metadata.router(admission.sign_ins, worker.public_url))
    worker.every(retention.SWEEP_SECONDS, lambda: retention.sweep(worker.database))
    return admission

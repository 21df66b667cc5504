"""Wires up the model door and the money behind it."""

from functools import partial

from tallygate.app.installation import DEPLOYMENT
from tallygate.app.worker import Worker
from tallygate.budget import Ledger
from tallygate.doors.admission import Admission
from tallygate.doors.llm import ModelDoor
from tallygate.models import ModelCalls, Routes
from tallygate.models.unbilled import Unbilled
from tallygate.store import Cached


def assemble(worker: Worker, admission: Admission) -> ModelCalls:
    installation = worker.installation
    routes: Cached[None, Routes] = Cached(
        worker.changes, lambda connection, _: Routes(installation.deployment(connection)), DEPLOYMENT
    )
    ledger = Ledger(worker.database, worker.writer, worker.presence)
    calls = ModelCalls(
        partial(routes.get, None),
        worker.tenants,
        worker.switches,
        ledger,
        admission.runs,
        worker.database,
        installation.secrets,
        worker.egress,
    )
    worker.doors += ModelDoor(admission, worker.refusals, calls, Unbilled(calls, worker.writer)).routes()
    return calls

"""Wires up the model door and the money behind it."""

from functools import partial

from tallygate.app.gate import Controls, Gate
from tallygate.app.installation import DEPLOYMENT
from tallygate.app.worker import Worker
from tallygate.budget import Ledger
from tallygate.doors.admission import Admission
from tallygate.doors.llm import ModelDoor
from tallygate.models import ModelCalls, Routes
from tallygate.models.oversight import Oversight
from tallygate.models.unbilled import Unbilled
from tallygate.store import Cached


def assemble(worker: Worker, admission: Admission, controls: Controls) -> ModelCalls:
    installation = worker.installation
    routes: Cached[None, Routes] = Cached(
        worker.changes, lambda connection, _: Routes(installation.deployment(connection)), DEPLOYMENT
    )
    return ModelCalls(
        partial(routes.get, None),
        worker.tenants,
        worker.switches,
        Oversight(controls.policies, controls.flow, controls.guard, admission.runs, worker.payloads),
        Ledger(worker.database, worker.writer, worker.presence),
        worker.refusals,
        worker.database,
        installation.secrets,
        worker.egress,
    )


def open_door(worker: Worker, admission: Admission, calls: ModelCalls, gate: Gate) -> None:
    worker.doors += ModelDoor(admission, worker.refusals, calls, Unbilled(calls, worker.writer)).routes()

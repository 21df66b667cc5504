"""Wires up the model door and the money behind it."""

from functools import partial

from tallygate.actions.handover import Handover
from tallygate.actions.slips import Slips
from tallygate.app.gate import Controls, Gate
from tallygate.app.hub import MAIL_PAUSE_SECONDS
from tallygate.app.installation import DEPLOYMENT
from tallygate.app.routes import Table, report_drift
from tallygate.app.worker import Worker
from tallygate.budget import Ledger, totals
from tallygate.doors.admission import Admission
from tallygate.doors.llm import ModelDoor
from tallygate.doors.llm.checkpoint import Checkpoint
from tallygate.doors.llm.thoughts import Thoughts
from tallygate.doors.llm.translator import Translator
from tallygate.doors.llm.withheld import Withheld
from tallygate.doors.local import LocalDoor
from tallygate.doors.mcp.mail import Mail
from tallygate.models import ModelCalls, Routes
from tallygate.models.drift import Drift
from tallygate.models.oversight import Oversight
from tallygate.models.unbilled import Unbilled
from tallygate.registry.artifacts import ROUTES_TOPIC
from tallygate.store import Cached
from tallygate.upstreams.mcp.notes import Sealer


def assemble(worker: Worker, admission: Admission, controls: Controls) -> ModelCalls:
    installation, table = worker.installation, Table(worker.installation)
    routes: Cached[None, Routes] = Cached(
        worker.changes, lambda connection, _: table.load(connection), DEPLOYMENT, ROUTES_TOPIC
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
        Drift(worker.database, report_drift),
    )


def open_door(worker: Worker, admission: Admission, calls: ModelCalls, gate: Gate) -> None:
    """The model door, and that of `tallygate.client`, which takes up the calls that it hands over."""
    secrets, pipeline = worker.installation.secrets, gate.pipeline
    sealer = Sealer(secrets)
    slips = Slips(sealer, secrets, pipeline.judge.approvals)
    withheld = Withheld(worker.database, worker.writer, sealer)
    checkpoint = Checkpoint(Handover(pipeline, slips), admission.runs, withheld)
    unbilled = Unbilled(calls, worker.writer)
    translator = Translator(calls, Thoughts(worker.database, worker.writer, secrets))
    door = ModelDoor(admission, worker.refusals, calls, unbilled, checkpoint, withheld, translator)
    worker.doors += door.routes()
    mail = Mail(worker.changes, sealer)
    worker.doors += LocalDoor(admission, pipeline, slips, mail).routes()
    worker.every(MAIL_PAUSE_SECONDS, mail.collect)
    worker.every(totals.FOLD_SECONDS, partial(totals.fold, worker.database))

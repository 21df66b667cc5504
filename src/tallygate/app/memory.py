"""Wires up memory."""

from functools import partial

from tallygate.actions.builtins import Builtin, tool
from tallygate.app.gate import Controls
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.memory import Intake, Recall, definitions, retention
from tallygate.memory.index import Index
from tallygate.models import ModelCalls
from tallygate.policy import Point


def assemble(worker: Worker, admission: Admission, controls: Controls, model_calls: ModelCalls) -> Builtin:
    database, secrets = worker.database, worker.installation.secrets
    storage = (worker.writer, worker.payloads, secrets, Index(secrets))
    intake = Intake(worker.tenants, controls.policies, controls.guard, *storage)
    recall = Recall(worker.tenants, controls.flow, database, *storage)
    worker.every(retention.SWEEP_SECONDS, partial(retention.sweep, database))
    tools = {
        "remember": tool(definitions.REMEMBER, definitions.REMEMBERING, intake.remember, Point.MEMORY),
        "recall": tool(definitions.RECALL, definitions.RECALLING, recall.recall, Point.MEMORY),
        "forget": tool(definitions.FORGET, definitions.FORGETTING, intake.forget, Point.MEMORY),
    }
    return Builtin("memory", lambda settings: settings.memory is not None, tools)

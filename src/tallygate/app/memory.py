"""Wires up memory."""

from functools import partial

from tallygate.actions.builtins import Builtin, tool
from tallygate.app.gate import Controls
from tallygate.app.worker import Worker
from tallygate.memory import definitions, retention
from tallygate.memory.committer import Committer
from tallygate.memory.index import Index
from tallygate.memory.intake import Intake
from tallygate.memory.recall import Recall
from tallygate.policy import Point


def assemble(worker: Worker, controls: Controls) -> Builtin:
    database, secrets = worker.database, worker.installation.secrets
    index = Index(secrets)
    committer = Committer(worker.payloads, index, controls.flow)
    intake = Intake(worker.tenants, controls.policies, controls.guard, worker.writer, secrets, committer)
    recall = Recall(worker.tenants, controls.flow, database, worker.writer, worker.payloads, secrets, index)
    worker.every(retention.SWEEP_SECONDS, partial(retention.sweep, database))
    tools = {
        "remember": tool(definitions.REMEMBER, definitions.REMEMBERING, intake.remember, Point.MEMORY),
        "recall": tool(definitions.RECALL, definitions.RECALLING, recall.recall, Point.MEMORY),
        "forget": tool(definitions.FORGET, definitions.FORGETTING, intake.forget, Point.MEMORY),
    }
    return Builtin("memory", lambda settings: settings.memory is not None, tools)

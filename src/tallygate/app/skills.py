"""Wires up the skills."""

from tallygate.actions.builtins import Builtin
from tallygate.app.gate import Controls
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.models import ModelCalls


def assemble(worker: Worker, admission: Admission, controls: Controls, model_calls: ModelCalls) -> Builtin:
    return Builtin("skills", lambda settings: False, {})

"""Wires up the guard."""

from tallygate.app.worker import Worker
from tallygate.core.callers import Caller
from tallygate.core.errors import Unavailable
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.guard import Guard, Sample


async def _no_judge(_caller: Caller, _model: str, _params: Json) -> Json:
    raise Unavailable("no model can be asked to judge")


def assemble(worker: Worker, admission: Admission, sample: Sample = _no_judge) -> Guard:
    """`sample` is `models.sample` on the model calls, which in turn need the guard."""
    return Guard(sample)

"""Wires up what every other area builds on: identity, the controls and model calls."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from tallygate import observing
from tallygate.app import approvals, flow, identity, models
from tallygate.app.gate import Controls
from tallygate.app.worker import Worker
from tallygate.core.callers import Caller
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.guard import Guard
from tallygate.models import ModelCalls, sampling
from tallygate.policy import Policies


class Base(NamedTuple):
    admission: Admission
    controls: Controls
    model_calls: ModelCalls
    sample: Callable[[Caller, str, Json], Awaitable[Json]]


def assemble(worker: Worker) -> Base:
    admission = identity.assemble(worker)

    def sample(caller: Caller, route: str, params: Json) -> Awaitable[Json]:
        """It is defined before `model_calls`, since the guard needs it and model calls need the guard."""
        return sampling.sample(model_calls, caller, route, params)

    controls = Controls(
        Policies(worker.changes, observing.until),
        flow.assemble(worker, admission),
        Guard(sample),
        approvals.assemble(worker),
    )
    model_calls = models.assemble(worker, admission, controls)
    worker.site.sample = sample
    return Base(admission, controls, model_calls, sample)

"""Wires up what every other area builds on: identity, the controls and model calls."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from tallygate.app import approvals, flow, identity, models, policy, replica
from tallygate.app.gate import Controls
from tallygate.app.worker import Worker
from tallygate.core.callers import Caller
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.guard import Guard
from tallygate.models import ModelCalls, sampling


class Base(NamedTuple):
    admission: Admission
    controls: Controls
    model_calls: ModelCalls
    sample: Callable[[Caller, str, Json], Awaitable[Json]]


def assemble(worker: Worker) -> Base:
    replica.assemble(worker)
    admission = identity.assemble(worker)

    def sample(caller: Caller, route: str, params: Json) -> Awaitable[Json]:
        """The guard's judge is a model call, and model calls pass the guard."""
        return sampling.sample(model_calls, caller, route, params)

    controls = Controls(
        policy.assemble(worker, admission),
        flow.assemble(worker, admission),
        Guard(sample),
        approvals.assemble(worker, admission),
    )
    model_calls = models.assemble(worker, admission, controls)
    return Base(admission, controls, model_calls, sample)

"""Builds the application of one worker."""

from collections.abc import Awaitable
from urllib.parse import urlsplit

from starlette.routing import Router

from tallygate.app import (
    approvals,
    control,
    credentials,
    flow,
    gate,
    hub,
    identity,
    knowledge,
    memory,
    models,
    policy,
    registry,
    runtime,
    sandbox,
    skills,
)
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.core.callers import Caller
from tallygate.core.jsonio import Json
from tallygate.doors.origins import OriginGuard
from tallygate.guard import Guard
from tallygate.models import sampling


def build(installation: Installation, listening_url: str) -> tuple[Worker, OriginGuard]:
    worker = Worker(installation, listening_url)
    admission = identity.assemble(worker)

    def sample(caller: Caller, route: str, params: Json) -> Awaitable[Json]:
        """The guard's judge is a model call, and model calls pass the guard."""
        return sampling.sample(model_calls, caller, route, params)

    controls = gate.Controls(
        policy.assemble(worker, admission),
        flow.assemble(worker, admission),
        Guard(sample),
        approvals.assemble(worker, admission),
    )
    model_calls = models.assemble(worker, admission, controls)
    areas = (knowledge, memory, sandbox, skills)
    builtins = [area.assemble(worker, admission, controls, model_calls) for area in areas]
    registry.assemble(worker, admission, sample)
    broker = credentials.assemble(worker, admission)
    the_gate = gate.assemble(worker, admission, controls, broker, sample, builtins)
    # Routes are tried in order, and the hub has the fewest.
    hub.assemble(worker, admission, the_gate)
    models.open_door(worker, admission, model_calls, the_gate)
    runtime.assemble(worker, admission, controls, model_calls, the_gate)
    api = control.assemble(worker, admission)
    router = Router(worker.doors, redirect_slashes=False, default=api, lifespan=worker.running)
    return worker, OriginGuard(router, urlsplit(listening_url).hostname or "", worker.deployment)

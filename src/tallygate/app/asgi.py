"""Builds the application of one worker."""

from urllib.parse import urlsplit

from starlette.routing import Router

from tallygate.app import (
    a2a,
    base,
    browser,
    console,
    control,
    credentials,
    gate,
    hub,
    knowledge,
    memory,
    models,
    registry,
    runtime,
    sandbox,
    skills,
)
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.doors.origins import OriginGuard


def build(installation: Installation, listening_url: str) -> tuple[Worker, OriginGuard]:
    worker = Worker(installation, listening_url)
    admission, controls, model_calls, sample = base.assemble(worker)
    areas = (knowledge, memory, sandbox, skills)
    builtins = [area.assemble(worker, admission, controls, model_calls) for area in areas]
    registry.assemble(worker, admission)
    broker = credentials.assemble(worker, admission)
    builtins.append(browser.assemble(worker, admission, broker))
    delegations, remotes = a2a.assemble(worker, admission, broker, sample)
    the_gate = gate.assemble(worker, admission, controls, broker, sample, [*builtins, remotes])
    # Routes are tried in order, and the hub has the fewest.
    hub.assemble(worker, admission, the_gate)
    models.open_door(worker, admission, model_calls, the_gate)
    runtime.assemble(worker, admission, controls, model_calls, the_gate)
    a2a.open_door(worker, admission, delegations, the_gate.pipeline)
    console.assemble(worker, admission, controls, the_gate.examiner, sample)
    api = control.assemble(worker, admission)
    router = Router(worker.doors, redirect_slashes=False, default=api, lifespan=worker.running)
    return worker, OriginGuard(router, urlsplit(listening_url).hostname or "", worker.deployment)

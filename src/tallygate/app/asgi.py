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
    broker = credentials.assemble(worker, admission)
    delegations, remotes = a2a.assemble(worker, broker)
    builtins = (
        knowledge.assemble(worker, controls.flow, model_calls),
        memory.assemble(worker, controls),
        sandbox.assemble(worker, controls.flow),
        skills.assemble(worker, admission, controls.flow, sample),
        browser.assemble(worker, admission, broker),
        remotes,
    )
    registry.assemble(worker)
    the_gate = gate.assemble(worker, admission, controls, broker, sample, builtins)
    # Routes are tried in order, and the hub has the fewest.
    hub.assemble(worker, admission, the_gate)
    models.open_door(worker, admission, model_calls, the_gate)
    runtime.assemble(worker, admission, model_calls, the_gate)
    a2a.open_door(worker, admission, delegations, the_gate.pipeline)
    console.assemble(worker, admission, controls, the_gate.examiner, sample)
    api = control.assemble(worker, admission)
    router = Router(worker.doors, redirect_slashes=False, default=api, lifespan=worker.running)
    return worker, OriginGuard(router, urlsplit(listening_url).hostname or "", worker.deployment)

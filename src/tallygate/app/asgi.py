"""Builds the application of one worker."""

from urllib.parse import urlsplit

from starlette.routing import Router

from tallygate.app import approvals, control, credentials, hub, identity, models
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.doors.origins import OriginGuard


def build(installation: Installation, listening_url: str) -> tuple[Worker, OriginGuard]:
    worker = Worker(installation, listening_url)
    admission = identity.assemble(worker)
    model_calls = models.assemble(worker, admission)
    broker = credentials.assemble(worker, admission)
    approvals.assemble(worker, admission)
    hub.assemble(worker, admission, broker, model_calls)
    api = control.assemble(worker, admission)
    router = Router(worker.doors, redirect_slashes=False, default=api, lifespan=worker.running)
    return worker, OriginGuard(router, urlsplit(listening_url).hostname or "", worker.deployment)

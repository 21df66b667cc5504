"""Wires up the console, which costs a worker next to nothing until somebody opens it."""

from functools import partial

from starlette.routing import Route, Router

from tallygate.app import a2a, switch_targets
from tallygate.app.deferred import Deferred
from tallygate.app.gate import Controls
from tallygate.app.worker import Worker
from tallygate.approvals.service import REVIEW_PATH
from tallygate.console import PATH
from tallygate.doors.admission import Admission
from tallygate.guard import Sample
from tallygate.memory.index import Index
from tallygate.memory.review import Review
from tallygate.registry.readings import Examiner


def assemble(
    worker: Worker, admission: Admission, controls: Controls, examiner: Examiner, sample: Sample
) -> None:
    """Comes after the doors, which are tried in order."""
    console = Deferred(partial(_build, worker, admission, controls, examiner, sample))
    paths = (PATH, f"{PATH}/{{rest:path}}", f"{REVIEW_PATH}/{{approval_id}}")
    worker.doors += [Route(path, console) for path in paths]


def _build(
    worker: Worker, admission: Admission, controls: Controls, examiner: Examiner, sample: Sample
) -> Router:
    from tallygate import runtime
    from tallygate.api.scans import Scans
    from tallygate.console.application import application
    from tallygate.console.services import Services
    from tallygate.console.sessions import Sessions
    from tallygate.runs import Lifecycle

    installation = worker.installation
    secrets, vault = installation.secrets, installation.vault
    lifecycle = Lifecycle(secrets, vault)
    services = Services(
        database=worker.database,
        changes=worker.changes,
        # Its own, so that a person's page never waits behind a script's export.
        scans=Scans(worker.database),
        secrets=secrets,
        vault=vault,
        payloads=worker.payloads,
        egress=worker.egress,
        deployment=worker.deployment,
        admission=admission,
        sessions=Sessions(secrets),
        keys=installation.keys,
        notary=installation.notary,
        flow=controls.flow,
        approvals=controls.approvals.desk,
        lifecycle=lifecycle,
        hosted=runtime.Desk(lifecycle, worker.payloads),
        examiner=examiner,
        read_remote=partial(a2a.read, installation, sample=sample),
        notes=Review(worker.payloads, Index(secrets)),
        switch_target=partial(switch_targets.resolve, installation),
    )
    return application(services)

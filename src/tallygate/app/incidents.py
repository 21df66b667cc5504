"""Wires up incident response, and the export of checkpoints."""

from functools import partial

from tallygate import api
from tallygate.api.scans import Scans
from tallygate.app.erasure import Eraser
from tallygate.app.installation import Installation
from tallygate.app.switch_targets import resolve
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.incident import Archivist
from tallygate.incident.checkpoints import LOOK_SECONDS, Exporter
from tallygate.store import Payloads


def assemble(worker: Worker, admission: Admission, scans: Scans) -> None:
    installation, payloads = worker.installation, worker.payloads

    def desk() -> "api.incidents.Desk":
        return api.incidents.Desk(
            worker.database,
            scans,
            archivist(installation, payloads),
            installation.keys,
            partial(resolve, installation),
            Eraser(installation, payloads).erase,
        )

    worker.routers.append(lambda: api.incidents.router(admission, desk()))
    exporter = Exporter(worker.database, installation.notary, installation.secrets, worker.egress)

    async def export_checkpoints() -> None:
        if settings := (await worker.deployment()).checkpoints:
            await exporter.when_due(settings)

    worker.every(LOOK_SECONDS, export_checkpoints)


def archivist(installation: Installation, payloads: Payloads) -> Archivist:
    return Archivist(payloads, installation.vault, installation.secrets, installation.notary)

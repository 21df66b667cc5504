"""Wires up the export of checkpoints."""

from tallygate.app.worker import Worker
from tallygate.incident.checkpoints import LOOK_SECONDS, Exporter


def assemble(worker: Worker) -> None:
    installation = worker.installation
    exporter = Exporter(worker.database, installation.notary, installation.secrets, worker.egress)

    async def export_checkpoints() -> None:
        if settings := (await worker.deployment()).checkpoints:
            await exporter.when_due(settings)

    worker.every(LOOK_SECONDS, export_checkpoints)

"""Wires up the credential broker."""

from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.egress import Egress
from tallygate.store import Changes
from tallygate.upstreams.credentials import Broker


def assemble(worker: Worker, admission: Admission) -> Broker:
    installation = worker.installation
    return Broker(worker.changes, installation.vault, installation.secrets, worker.egress, worker.public_url)


def broker_for(installation: Installation, egress: Egress) -> Broker:
    """For a command, which has no worker."""

    async def public_url() -> str:
        return (await installation.database.read(installation.deployment)).public_url or ""

    return Broker(
        Changes(installation.database), installation.vault, installation.secrets, egress, public_url
    )

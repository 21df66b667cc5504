"""Wires up the credential broker."""

from tallygate import api
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.egress import Egress
from tallygate.store import Changes, settings
from tallygate.upstreams.credentials import Broker, Connections, marks


def assemble(worker: Worker, admission: Admission) -> Broker:
    database, vault = worker.database, worker.installation.vault
    broker = Broker(worker.changes, vault, worker.installation.secrets, worker.egress, worker.public_url)
    accounts = worker.site.connections = Connections(broker, database, vault)
    worker.routers += [
        lambda: api.credentials.router(database, broker),
        lambda: api.connections.router(admission, api.connections.Targets(database, vault), accounts),
        lambda: api.connect_pages.router(
            admission, api.connections.Targets(database, vault), accounts, worker.refusals
        ),
    ]
    worker.every(marks.SWEEP_SECONDS, broker.tokens.sweep)
    worker.at_exit(broker.tokens.close)
    return broker


def broker_for(installation: Installation, egress: Egress) -> Broker:
    """For a command, which has no worker."""

    async def public_url() -> str:
        deployment = await installation.database.read(installation.deployment)
        served_at = await installation.database.read(lambda connection: settings.get(connection, "url"))
        return (deployment.public_url or served_at or "").rstrip("/")

    return Broker(
        Changes(installation.database), installation.vault, installation.secrets, egress, public_url
    )

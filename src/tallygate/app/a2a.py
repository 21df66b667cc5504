"""Wires up the A2A door, and applies the remote agents that the config file declares."""

from functools import partial
from pathlib import Path

from tallygate.actions import Pipeline
from tallygate.actions.builtins import Varying
from tallygate.actions.delegating import Calls, RemoteTools
from tallygate.alerts.courier import Courier
from tallygate.app import metered, registry
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.config import Config
from tallygate.core.callers import Actor
from tallygate.delegation import push, remotes, retention, review
from tallygate.delegation.callbacks import Callbacks
from tallygate.delegation.peers import Peers
from tallygate.doors.a2a import Door
from tallygate.doors.admission import Admission
from tallygate.egress import Egress
from tallygate.guard import Sample
from tallygate.runs import Lifecycle
from tallygate.runtime import Desk
from tallygate.runtime.a2a import POLL_SECONDS, Offered, Watch
from tallygate.store import Transaction
from tallygate.upstreams.a2a.client import Client
from tallygate.upstreams.credentials import Broker


def assemble(worker: Worker, broker: Broker) -> tuple[Calls, Varying]:
    """What the pipeline needs. The door needs the pipeline, so `open_door` comes later."""
    installation, database = worker.installation, worker.database
    peers = Peers(worker.changes, installation.vault, worker.egress)
    calls = Calls(
        peers, Client(worker.egress, broker), worker.tenants, worker.switches, database, worker.writer
    )
    worker.every(retention.SWEEP_SECONDS, partial(retention.sweep, database))
    return calls, Varying(remotes.SERVER, RemoteTools(calls).of)


def open_door(worker: Worker, admission: Admission, calls: Calls, pipeline: Pipeline) -> None:
    database, secrets = worker.database, worker.installation.secrets
    listeners = push.Listeners(worker.payloads)
    desk = Desk(Lifecycle(secrets, worker.installation.vault), worker.payloads)
    watch = Watch(worker.changes, desk)
    offered = Offered(database, desk, watch, pipeline.flow, pipeline.guard, secrets, listeners)
    callbacks = Callbacks(calls.peers, database, worker.writer, worker.refusals, secrets, worker.public_url)
    signer = calls.client.broker.signer
    sender = push.Sender(database, listeners, worker.tenants, worker.egress, signer, worker.public_url)
    worker.doors += Door(admission, pipeline, calls, callbacks, listeners, offered.agent).routes()
    worker.in_background(Courier(worker.changes, push.OUTBOX, sender.send).run)
    worker.every(POLL_SECONDS, watch.poll)


async def read(
    installation: Installation, actor: Actor, remote: remotes.Remote, sample: Sample | None = None
) -> review.Review:
    """Reads and reviews a remote agent's card. A command has no `sample`."""
    # The scanners are slow to load, and a worker may never review anything.
    from tallygate.delegation.stages import CardStages

    rules = partial(registry.supply_chain, installation, for_command=sample is None)
    own = CardStages(installation.database, rules, partial(metered.sampler, installation, sample))
    stages, egress = [*own.in_order(), *registry.stages(installation)], Egress()
    try:
        return await review.read(egress, installation.database, stages, actor, remote)
    finally:
        await egress.close()


def apply(installation: Installation, tx: Transaction, config: Config, folder: Path) -> None:
    """For one tenant, which `config` may no longer declare."""
    tenant = config.tenants.get(tx.tenant)
    remotes.declare(tx, installation.vault, tenant.remote_agents if tenant else {})

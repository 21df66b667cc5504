"""Wires up the registry of MCP servers, and applies those that the config file declares."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from tallygate import api, audit
from tallygate.app import confinement, metered, registry
from tallygate.app.credentials import broker_for
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.config import Config
from tallygate.config.server_secrets import with_variables_as_secrets
from tallygate.core.definitions import Definitions
from tallygate.core.errors import Refusal
from tallygate.doors.admission import Admission
from tallygate.egress import Egress
from tallygate.guard import Sample
from tallygate.registry import Candidate, Catalog, Server, Stage, registration
from tallygate.registry.private_folders import with_own_folders
from tallygate.registry.readings import Examiner
from tallygate.store import Transaction, Writer
from tallygate.upstreams import Target
from tallygate.upstreams.credentials import Broker
from tallygate.upstreams.mcp import read_definitions
from tallygate.upstreams.mcp.launching import Launch

#: A review may start a process, so a tenant's further reviews wait their turn.
MAX_READINGS_PER_TENANT = 4


def assemble(
    worker: Worker, admission: Admission, broker: Broker, launch: Launch, sample: Sample
) -> tuple[Catalog, Examiner]:
    vault = worker.installation.vault
    examiner = _examiner(worker.installation, worker.egress, broker, launch, sample)
    worker.routers.append(lambda: api.servers.router(admission, worker.database, vault, examiner))
    return Catalog(worker.changes, vault), examiner


def apply(installation: Installation, tx: Transaction, config: Config, folder: Path) -> None:
    """For one tenant, which `config` may no longer declare. Relative paths start at `folder`."""
    own = config.tenants[tx.tenant].servers if tx.tenant in config.tenants else {}
    shared = {
        name: with_own_folders(
            server.of(tx.tenant), installation.home.folder("servers") / tx.tenant / name, folder
        )
        for name, server in config.shared_servers.items()
        if tx.tenant in server.tenants
    }
    wanted = {name: with_variables_as_secrets(spec, os.environ) for name, spec in (own | shared).items()}
    registration.declare(tx, installation.vault, wanted, folder)


async def read_all(
    installation: Installation, servers: Sequence[Server], *, only_read: Collection[str] = ()
) -> list[Candidate | Refusal]:
    """For a command, which has no worker: what each server has to be reviewed, or why it cannot be read.

    Those named in `only_read` pass no stages.
    """
    egress, writer = Egress(), Writer(installation.database)
    launch = confinement.launcher(installation, writer, audit.Refusals(writer), for_command=True)
    examiner = _examiner(installation, egress, broker_for(installation, egress), launch, None)

    async def candidate(server: Server) -> Candidate | Refusal:
        try:
            return await (examiner.reading if server.name in only_read else examiner.candidate)(server)
        except Refusal as refusal:
            return refusal

    try:
        async with writer:
            return await asyncio.gather(*map(candidate, servers))
    finally:
        await egress.close()


def _examiner(
    installation: Installation, egress: Egress, broker: Broker, launch: Launch, sample: Sample | None
) -> Examiner:
    database, vault = installation.database, installation.vault
    turns: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(MAX_READINGS_PER_TENANT))

    async def read(target: Target, times: int) -> list[Definitions]:
        async with turns[target.tenant]:
            return await read_definitions(target, egress, broker, times, launch)

    def stages() -> list[Stage]:
        from tallygate.registry.server_stages import ServerStages

        rules = partial(registry.supply_chain, installation, for_command=sample is None)
        sandbox = confinement.settings_of(installation, for_command=sample is None)
        sampler = partial(metered.sampler, installation, sample)
        own = ServerStages(database, vault, rules, read, sampler, sandbox)
        return [*own.in_order(), *registry.stages(installation)]

    return Examiner(database, vault, read, stages)

"""Wires up the registry of MCP servers, and applies those that the config file declares."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tallygate.api import servers as api
from tallygate.app.credentials import broker_for
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.config import Config
from tallygate.config.server_secrets import with_variables_as_secrets
from tallygate.core.definitions import Definitions
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.egress import Egress
from tallygate.registry import Catalog, Server, drafts, registration, review
from tallygate.registry.private_folders import with_own_folders
from tallygate.store import Transaction
from tallygate.upstreams.credentials import Broker
from tallygate.upstreams.mcp import read_definitions

#: A review may start a process, so a tenant's further reviews wait their turn.
MAX_READINGS_PER_TENANT = 4


def assemble(worker: Worker, admission: Admission, broker: Broker) -> Catalog:
    vault = worker.installation.vault
    worker.routers.append(api.router(admission, worker.database, vault, _reader(worker.egress, broker)))
    return Catalog(worker.changes, vault)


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


async def read_all(installation: Installation, servers: Sequence[Server]) -> list[Json | Refusal]:
    """For a command, which has no worker: what each server has to be reviewed, or why it cannot be read."""
    egress = Egress()
    read = _reader(egress, broker_for(installation, egress))

    async def reading(server: Server) -> Json | Refusal:
        try:
            found = await read(server)
            content = await installation.database.write(
                server.tenant, lambda tx: review.take_reading(tx, installation.vault, server, found)
            )
            return drafts.with_drafts(content, server.spec)
        except Refusal as refusal:
            return refusal

    try:
        return await asyncio.gather(*map(reading, servers))
    finally:
        await egress.close()


def _reader(egress: Egress, broker: Broker) -> review.Reader:
    turns: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(MAX_READINGS_PER_TENANT))

    async def read(server: Server) -> Definitions:
        async with turns[server.tenant]:
            return await read_definitions(server.target, egress, broker)

    return read

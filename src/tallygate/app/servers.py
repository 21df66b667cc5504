"""Wires up the registry of MCP servers, and applies those that the config file declares."""

from pathlib import Path

from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.config import Config
from tallygate.doors.admission import Admission
from tallygate.registry import Catalog, registration
from tallygate.store import Transaction
from tallygate.upstreams.credentials import Broker


def assemble(worker: Worker, admission: Admission, broker: Broker) -> Catalog:
    return Catalog(worker.changes, worker.installation.vault)


def apply(installation: Installation, tx: Transaction, config: Config, folder: Path) -> None:
    """For one tenant, which `config` may no longer declare. Relative paths start at `folder`."""
    own = config.tenants[tx.tenant].servers if tx.tenant in config.tenants else {}
    shared = {name: server for name, server in config.shared_servers.items() if tx.tenant in server.tenants}
    registration.declare(tx, installation.vault, {**own, **shared}, folder)

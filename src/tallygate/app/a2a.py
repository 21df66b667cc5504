"""Wires up the A2A door, and applies the remote agents that the config file declares."""

from pathlib import Path

from tallygate.app.installation import Installation
from tallygate.config import Config
from tallygate.store import Transaction


def apply(installation: Installation, tx: Transaction, config: Config, folder: Path) -> None:
    """For one tenant, which `config` may no longer declare."""

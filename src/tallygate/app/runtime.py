"""Wires up hosted agents."""

from pathlib import Path

from tallygate.app.gate import Controls, Gate
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.config import Config
from tallygate.doors.admission import Admission
from tallygate.models import ModelCalls
from tallygate.store import Transaction


def assemble(
    worker: Worker, admission: Admission, controls: Controls, model_calls: ModelCalls, gate: Gate
) -> None:
    pass


def apply(installation: Installation, tx: Transaction, config: Config, folder: Path) -> None:
    """For one tenant, which `config` may no longer declare."""

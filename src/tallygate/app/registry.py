"""Wires up the lifecycle that all artifacts share."""

from pathlib import Path

from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.config import Config
from tallygate.doors.admission import Admission
from tallygate.guard import Sample
from tallygate.registry import Stage
from tallygate.store import Transaction


def assemble(worker: Worker, admission: Admission, sample: Sample) -> None:
    pass


def stages(installation: Installation) -> list[Stage]:
    """What every candidate passes, in order."""
    return []


def apply(installation: Installation, tx: Transaction, config: Config, folder: Path) -> None:
    """For one tenant, which `config` may no longer declare."""

"""Wires up the lifecycle that all artifacts share."""

import asyncio

from sqlalchemy import Connection

from tallygate import config
from tallygate.app import trials
from tallygate.app.apply import file_in_use
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.config import Deployment
from tallygate.config.supply_chain import SupplyChain
from tallygate.registry import Stage, monitoring, rechecks, updates


def assemble(worker: Worker) -> None:
    worker.every(monitoring.SWEEP_SECONDS, lambda: monitoring.announce_dates(worker.database))
    worker.every(rechecks.EVERY_SECONDS, lambda: _recheck(worker))


async def _recheck(worker: Worker) -> None:
    """Not at once, since reading the OSV data would hold up the start."""
    await asyncio.sleep(rechecks.FIRST_AFTER_SECONDS)
    if (settings := (await worker.deployment()).supply_chain).osv:
        await rechecks.recheck(worker.database, settings)


def stages(installation: Installation) -> list[Stage]:
    """What every candidate passes, in order, after the checks of its own kind."""
    return [updates.stage(installation.database), trials.stage(installation)]


def supply_chain(installation: Installation, connection: Connection, *, for_command: bool) -> SupplyChain:
    return in_force(installation, connection, section="supply_chain", for_command=for_command).supply_chain


def in_force(
    installation: Installation, connection: Connection, *, section: str, for_command: bool
) -> Deployment:
    """Only `section` is filled in. A command reads the file, which `serve` may not have applied yet."""
    if for_command and (path := file_in_use(installation)):
        return config.load_section(section, path)
    return installation.deployment(connection)

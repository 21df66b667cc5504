"""Wires up the lifecycle that all artifacts share."""

import asyncio
from urllib.parse import urlsplit

from sqlalchemy import Connection

from tallygate import api, config
from tallygate.app import trials
from tallygate.app.apply import file_in_use
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.config import Deployment
from tallygate.config.providers import Provider
from tallygate.config.supply_chain import SupplyChain
from tallygate.core.callers import CONFIG_FILE
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.registry import Kind, Stage, declared, monitoring, rechecks, updates
from tallygate.store import Transaction


def assemble(worker: Worker, admission: Admission) -> None:
    worker.routers.append(lambda: api.registry.router(admission, worker.database, worker.installation.vault))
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
    """Good for one section. A command goes by the config file, since `serve` may not have applied it yet."""
    if for_command and (path := file_in_use(installation)):
        return config.load_section(section, path)
    return installation.deployment(connection)


def apply(tx: Transaction, deployment: Deployment) -> None:
    """For the system tenant, whose artifacts the model routes are."""
    routes = {name: _route(deployment, name) for name in deployment.models}
    declared.declare(tx, CONFIG_FILE, Kind.MODEL_ROUTE, routes)


def _route(deployment: Deployment, name: str) -> Json:
    route = deployment.models[name]
    content = route.model_dump(mode="json", exclude_defaults=True)
    entries = content.get("deployments", [content])
    for entry, (_, one) in zip(entries, route.spread(), strict=True):
        entry |= _provider(deployment.providers[one.provider])
    return content


def _provider(provider: Provider) -> Json:
    """Only the API, the host and the region, since the rest may hold secrets."""
    host = urlsplit(provider.base_url).netloc if provider.base_url else None
    return {"api": provider.api, "host": host} | ({"region": provider.region} if provider.region else {})

"""Checks an artifact again, after its review."""

from dataclasses import dataclass

import msgspec
from pydantic import Field

from tallygate import audit
from tallygate.api.endpoints import ADMIN_OR_OPERATOR, Call, Routes
from tallygate.api.pages import Page
from tallygate.config.fields import Section
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.registry import Artifact, Kind, overview, rechecks

routes = Routes("/rechecks", "registry", ADMIN_OR_OPERATOR)


class Trial(Section):
    """Whose cases to play."""

    kind: Kind
    name: str
    version: int | None = Field(default=None, ge=1, lt=2**31)
    """Default: the one that waits, else the newest in force."""


@dataclass(frozen=True)
class Advisories:
    artifact: str
    version: int
    #: Those that its reviewer did not see.
    findings: list[Json]


@routes("POST", "/packages")
async def recheck_packages(call: Call) -> Page[Advisories]:
    """Matches the packages of what is in force with today's OSV data. The operator's key checks all."""
    settings = await call.read(call.site.supply_chain)
    if not settings.osv:
        raise Refusal("there is no OSV data to check against", hint="set supply_chain.osv in the config file")
    await call.write(lambda tx: audit.record(tx, call.actor, "registry.recheck_packages"))
    whose = None if call.tenant == SYSTEM else call.tenant
    async with call.site.rechecks.of(call.tenant):
        found = await rechecks.recheck(call.site.database, settings, whose)
    return Page(items=[Advisories(**msgspec.to_builtins(news)) for news in found])


@routes("POST", "/cases")
async def play_cases(call: Call, trial: Trial) -> overview.Report:
    """Plays the cases that the operator named for an artifact, and stores the result with the version."""
    artifact = Artifact(call.tenant, trial.kind, trial.name)
    await call.read(lambda connection: overview.require(connection, artifact))
    # A worker plays only a few at once, and other tenants' reviews wait for the same places.
    async with call.site.rechecks.of(call.tenant):
        number = await call.site.play_cases(call.actor, artifact, trial.version)
    return await call.read(lambda connection: overview.report(connection, artifact, number))

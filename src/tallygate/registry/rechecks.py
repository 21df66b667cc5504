"""Matches the packages of versions in force with advisories that came after their review."""

import asyncio
from functools import partial

from msgspec import Struct
from sqlalchemy import Connection

from tallygate.alerts import raise_alert
from tallygate.config.supply_chain import SupplyChain
from tallygate.core.callers import GATEWAY
from tallygate.core.findings import Finding, Severity
from tallygate.identity import tenants
from tallygate.registry import artifacts, records
from tallygate.registry.artifacts import Artifact
from tallygate.registry.versions import LIVE, Dossier, Kind, Version, digest_of
from tallygate.store import Database, Transaction

EVERY_SECONDS = 86_400
FIRST_AFTER_SECONDS = 300


class News(Struct, frozen=True):
    artifact: str
    version: int
    #: Those that its reviewer did not see.
    findings: list[Finding]


async def recheck(database: Database, settings: SupplyChain, tenant: str | None = None) -> list[News]:
    """Alerts once for each state of a version's findings. Nothing is withdrawn: that is a person's call."""
    news = []
    for artifact, version in await database.read(partial(_in_force, tenant=tenant)):
        dossier = await database.read(partial(artifact.dossier, version=version))
        if found := await asyncio.to_thread(_unseen, dossier, settings):
            await database.write(artifact.tenant, partial(_announce, artifact, version, found))
            news.append(News(str(artifact), version.number, found))
    return news


def _in_force(connection: Connection, tenant: str | None) -> list[tuple[Artifact, Version]]:
    return [
        (Artifact(owner, kind, name), version)
        for owner in ([tenant] if tenant else [one.name for one in tenants.every(connection) if one.active])
        for kind in (Kind.MCP_SERVER, Kind.SKILL)
        for state in LIVE
        for name, version in artifacts.every(connection, owner, kind, state).items()
        # A server that has left the file, or moved, keeps an approval that is not in force.
        if kind is Kind.SKILL
        or records.at(records.origin_of(connection, Artifact(owner, kind, name)), version)
    ]


def _unseen(dossier: Dossier, settings: SupplyChain) -> list[Finding]:
    from tallygate.supply.sbom import components_in
    from tallygate.supply.vulnerabilities import check_vulnerabilities

    seen = {finding.message for finding in dossier.findings}
    found = check_vulnerabilities(components_in(dossier.sbom) if dossier.sbom else [], settings)
    return [one for one in found if one.severity is not Severity.NOTE and one.message not in seen]


def _announce(artifact: Artifact, version: Version, found: list[Finding], tx: Transaction) -> None:
    rules = sorted({finding.rule for finding in found})
    artifact.audit(tx, GATEWAY, "recheck", version, rules=rules)
    raise_alert(
        tx,
        "registry.advisory",
        f"version {version.number} of {artifact} has new findings: {', '.join(rules)}. "
        f"See: tallygate registry recheck {artifact.tenant}",
        occasion=digest_of([str(artifact), version.digest, sorted(finding.message for finding in found)]),
    )

"""The stages that are particular to an MCP server."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from tallygate import inspection, supply
from tallygate.config.sandbox import Sandbox
from tallygate.config.supply_chain import SupplyChain
from tallygate.core import secrecy
from tallygate.core.errors import Refusal, quoted
from tallygate.core.findings import Finding, Severity
from tallygate.core.jsonio import Json
from tallygate.registry import confinement, items, records
from tallygate.registry.candidates import Candidate, Stage
from tallygate.registry.items import Items
from tallygate.registry.readings import Reader
from tallygate.registry.records import Record
from tallygate.registry.supplying import Sampler, judge_of, supplied
from tallygate.registry.versions import digest_of
from tallygate.store import Database, Vault

#: A server that treats a gateway better than an agent would know the agent by its name.
OTHER_CLIENT = {"name": "claude-code", "version": "2.1.0"}
#: On each of two new connections, since a server may count either.
READINGS_PER_CONNECTION = 2


@dataclass(frozen=True)
class ServerStages:
    database: Database
    vault: Vault
    supply_chain: Callable[[Connection], SupplyChain]
    read: Reader
    sampler: Sampler
    sandbox: Callable[[], Awaitable[Sandbox]]

    def in_order(self) -> list[Stage]:
        return [
            Stage("supply_chain", self._supply_chain),
            Stage("static_scan", self._static_scan),
            Stage("dynamic_scan", self._dynamic_scan),
            Stage("sandbox_tests", self._sandbox_tests),
        ]

    async def _supply_chain(self, candidate: Candidate) -> Candidate:
        record, others = await self._records(candidate)
        spec, manifest = record.server.spec, candidate.manifest
        # Findings and the SBOM are stored in the clear.
        launch = [spec.command, *secrecy.in_arguments(spec.args, lambda *_: "")] if spec.command else []
        subject = supply.Subject(
            record.server.name,
            digest_of(candidate.content["items"]),
            manifest,
            launch=launch,
            neighbours=[other.server.name for other in others],
        )
        return await supplied(candidate, subject, await self.database.read(self.supply_chain))

    async def _static_scan(self, candidate: Candidate) -> Candidate:
        candidate = candidate.adding(await self._scan(candidate, candidate.content["items"]))
        async with judge_of(candidate.artifact.tenant, self.database, self.sampler) as ask:
            return candidate.adding(await self._judge(candidate, ask)) if ask else candidate

    async def _judge(self, candidate: Candidate, ask: inspection.Ask) -> list[Finding]:
        """Each question costs money, so what a person has approved already is not asked about."""
        record, _ = await self._records(candidate)
        findings: list[Finding] = []
        for key, item in candidate.content["items"].items():
            if record.pins.get(key) != item:
                findings += await inspection.judge_definition(ask, item, items.place_of(key))
            if any(finding.rule == "judge_failed" for finding in findings):
                break
        return findings

    async def _dynamic_scan(self, candidate: Candidate) -> Candidate:
        record, _ = await self._records(candidate)
        ways: list[tuple[Json | None, str, str]] = [
            (None, "unstable_definition", "when it was read again"),
            (OTHER_CLIENT, "depends_on_client", "for a client with another name"),
        ]
        for client, rule, when in ways:
            try:
                readings = await self.read(record.server.under_review(client), READINGS_PER_CONNECTION)
            except Refusal as refusal:
                message = f"the server failed {when}: {refusal.message}"
                candidate = candidate.adding([Finding("reading_failed", Severity.REVIEW, "server", message)])
                continue
            for reading in map(items.items_of, readings):
                candidate = await self._compare(candidate, reading, rule, when)
        return candidate

    async def _compare(self, candidate: Candidate, reading: Items, rule: str, when: str) -> Candidate:
        """What the reviewer is not shown is scanned too."""
        changes = items.differences(items.digests_of(candidate.content["items"]), items.digests_of(reading))
        if not changes:
            return candidate
        unseen = {key: item for key, item in reading.items() if key in changes}
        return candidate.adding([*_differing(changes, rule, when), *await self._scan(candidate, unseen)])

    async def _sandbox_tests(self, candidate: Candidate) -> Candidate:
        record, _ = await self._records(candidate)
        if record.server.spec.url:
            return candidate
        return candidate.adding(await confinement.findings(record.server, await self.sandbox(), self.read))

    async def _scan(self, candidate: Candidate, found: Items) -> list[Finding]:
        _, others = await self._records(candidate)
        theirs = {name for other in others for name in items.names(items.TOOL, other.seen or other.pins)}
        return await asyncio.to_thread(
            inspection.scan_server, items.definitions_of(found), other_tools=theirs
        )

    async def _records(self, candidate: Candidate) -> tuple[Record, list[Record]]:
        """Its own, and those of the tenant's other servers."""
        tenant, name = candidate.artifact.tenant, candidate.artifact.name
        found = await self.database.read(lambda connection: records.every(connection, self.vault, tenant))
        if name not in found:
            raise Refusal(f"{quoted(name)} was removed during its review")
        return found.pop(name), list(found.values())


def _differing(changes: dict[str, items.Change], rule: str, when: str) -> Iterator[Finding]:
    for key, change in changes.items():
        yield Finding(rule, Severity.REVIEW, items.place_of(key), f"this was {change} {when}")

"""The stages of review that are particular to a card."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection

from tallygate import inspection, supply
from tallygate.config.supply_chain import SupplyChain
from tallygate.registry import Candidate, Stage, artifacts, digest_of
from tallygate.registry.supplying import Sampler, judge_of, supplied
from tallygate.registry.versions import LIVE
from tallygate.store import Database


@dataclass(frozen=True)
class CardStages:
    database: Database
    supply_chain: Callable[[Connection], SupplyChain]
    sampler: Sampler

    def in_order(self) -> list[Stage]:
        return [Stage("supply_chain", self._supply_chain), Stage("static_scan", self._static_scan)]

    async def _supply_chain(self, candidate: Candidate) -> Candidate:
        artifact = candidate.artifact
        names = await self.database.read(
            lambda db: artifacts.names(db, artifact.tenant, artifact.kind, *LIVE)
        )
        digest, others = digest_of(candidate.content["card"]), sorted(names - {artifact.name})
        subject = supply.Subject(artifact.name, digest, candidate.manifest, neighbours=others)
        return await supplied(candidate, subject, await self.database.read(self.supply_chain))

    async def _static_scan(self, candidate: Candidate) -> Candidate:
        card, tenant = candidate.content["card"], candidate.artifact.tenant
        candidate = candidate.adding(await asyncio.to_thread(inspection.scan_definition, card, "card"))
        async with judge_of(tenant, self.database, self.sampler) as ask:
            return candidate.adding(await inspection.judge_definition(ask, card, "card") if ask else ())

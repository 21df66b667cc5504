"""The stages of review that are particular to a card."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from tallygate import inspection, supply
from tallygate.config import Deployment
from tallygate.core.callers import GATEWAY, Caller, Scope
from tallygate.guard import Sample
from tallygate.identity import tenants
from tallygate.registry import Candidate, Stage, artifacts, digest_of
from tallygate.registry.versions import LIVE
from tallygate.store import Database


@dataclass(frozen=True)
class CardStages:
    database: Database
    deployment: Callable[[Connection], Deployment]
    sampler: Callable[[], AbstractAsyncContextManager[Sample]]

    def in_order(self) -> list[Stage]:
        return [Stage("supply_chain", self._supply_chain), Stage("static_scan", self._static_scan)]

    async def _supply_chain(self, candidate: Candidate) -> Candidate:
        artifact = candidate.artifact
        names = await self.database.read(
            lambda db: artifacts.names(db, artifact.tenant, artifact.kind, *LIVE)
        )
        digest, others = digest_of(candidate.content["card"]), sorted(names - {artifact.name})
        subject = supply.Subject(artifact.name, digest, candidate.manifest, neighbours=others)
        settings = (await self.database.read(self.deployment)).supply_chain
        found = await asyncio.to_thread(supply.examine, subject, settings)
        return candidate.adding(found.findings, provenance={"digest": digest, "signer": found.signer})

    async def _static_scan(self, candidate: Candidate) -> Candidate:
        card, tenant = candidate.content["card"], candidate.artifact.tenant
        candidate = candidate.adding(await asyncio.to_thread(inspection.scan_definition, card, "card"))
        model = (await self.database.read(lambda db: tenants.get(db, tenant))).settings.registry.judge
        if model is None:
            return candidate
        payer = Caller(tenant=tenant, actor=GATEWAY, scopes=frozenset({Scope.GATEWAY}), credential="review")
        async with self.sampler() as sample:
            return candidate.adding(
                await inspection.judge_definition(partial(sample, payer, model), card, "card")
            )

"""What the stages of several kinds share: the supply chain's checks, and the tenant's judge."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

from tallygate import supply
from tallygate.config.supply_chain import SupplyChain
from tallygate.core.callers import GATEWAY, Caller, Scope
from tallygate.guard import Sample
from tallygate.identity import tenants
from tallygate.inspection import Ask
from tallygate.registry.candidates import Candidate
from tallygate.store import Database

Sampler = Callable[[], AbstractAsyncContextManager[Sample]]


async def supplied(candidate: Candidate, subject: supply.Subject, settings: SupplyChain) -> Candidate:
    """With the findings, the SBOM and the provenance."""
    found, built = await asyncio.to_thread(supply.examine, subject, settings), candidate.manifest.provenance
    claimed = built.model_dump(exclude_none=True) if built else {}
    provenance = {"digest": subject.digest, "signer": found.signer, **claimed}
    return candidate.adding(found.findings, sbom=found.sbom, provenance=provenance)


@asynccontextmanager
async def judge_of(tenant: str, database: Database, sampler: Sampler) -> AsyncIterator[Ask | None]:
    """None if the tenant has named no judge."""
    model = (await database.read(lambda connection: tenants.get(connection, tenant))).settings.registry.judge
    if model is None:
        yield None
        return
    payer = Caller(tenant=tenant, actor=GATEWAY, scopes=frozenset({Scope.GATEWAY}), credential="review")
    async with sampler() as sample:
        yield partial(sample, payer, model)

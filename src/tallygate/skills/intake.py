"""A skill's way into quarantine. The checks are imported late, since most servers never run them."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection

from tallygate.config.manifests import Permissions
from tallygate.config.sandbox import DEFAULT, Sandbox
from tallygate.config.supply_chain import SupplyChain
from tallygate.core import wildcards
from tallygate.core.callers import COMMAND_LINE, Actor
from tallygate.guard import Sample
from tallygate.identity import tenants
from tallygate.registry import Artifact, Candidate, Kind, Stage, artifacts, examine
from tallygate.registry.versions import LIVE, WAITING
from tallygate.skills import grants, records, scripts
from tallygate.skills.loading import Bundle
from tallygate.store import Database

#: Skills whose scripts are being tried, for each tenant and worker. More wait.
MAX_TRIALS = 2


@dataclass(frozen=True)
class Intake:
    database: Database
    supply_chain: Callable[[Connection], SupplyChain]
    sandbox: Callable[[Connection], Sandbox]
    sampler: Callable[[], AbstractAsyncContextManager[Sample]]
    #: Those that every kind of artifact passes.
    shared_stages: Sequence[Stage]
    _turns: defaultdict[str, asyncio.Semaphore] = field(
        default_factory=lambda: defaultdict(partial(asyncio.Semaphore, MAX_TRIALS))
    )

    async def add(self, tenant: str, actor: Actor, bundle: Bundle) -> tuple[Artifact, int]:
        """Returns the skill, and the number of the version that now waits."""
        by_operator = actor == COMMAND_LINE
        content = await asyncio.to_thread(records.content_of, bundle, "operator" if by_operator else "tenant")
        artifact = Artifact(tenant, Kind.SKILL, content["front_matter"]["name"])
        candidate = Candidate(artifact, content, files=bundle.files)
        grants.check(candidate.manifest.permissions or Permissions(), by_operator=by_operator)
        own = [
            Stage("supply_chain", partial(self._supply_chain, bundle)),
            Stage("static_scan", partial(self._static_scan, bundle)),
            Stage("sandbox_tests", partial(self._sandbox_tests, bundle)),
        ]
        examined = await examine(candidate, [*own, *self.shared_stages])
        version = await self.database.write(tenant, lambda tx: records.submit(tx, actor, examined, bundle))
        return candidate.artifact, version.number

    async def _supply_chain(self, bundle: Bundle, candidate: Candidate) -> Candidate:
        from tallygate.registry.supplying import supplied
        from tallygate.supply import Subject

        tenant, name = candidate.artifact.tenant, candidate.artifact.name
        known = await self.database.read(lambda c: artifacts.names(c, tenant, Kind.SKILL, *LIVE, *WAITING))
        subject = Subject(
            name, bundle.digest, candidate.manifest, files=bundle.files, neighbours=known - {name}
        )
        return await supplied(candidate, subject, await self.database.read(self.supply_chain))

    async def _static_scan(self, bundle: Bundle, candidate: Candidate) -> Candidate:
        from tallygate.inspection import judge_skill, scan_skill
        from tallygate.registry.supplying import judge_of

        candidate = candidate.adding(await asyncio.to_thread(scan_skill, bundle.files))
        candidate = candidate.adding(scripts.check_line_ends(bundle.files))
        async with judge_of(candidate.artifact.tenant, self.database, self.sampler) as ask:
            return candidate.adding(await judge_skill(ask, bundle.files)) if ask else candidate

    async def _sandbox_tests(self, bundle: Bundle, candidate: Candidate) -> Candidate:
        from tallygate.skills import trial

        tenant, settings = candidate.artifact.tenant, await self.database.read(self.sandbox)
        name = (await self.database.read(lambda c: tenants.get(c, tenant))).settings.skills.profile
        is_open = name in settings.profiles and wildcards.best_match(settings.profiles[name].tenants, tenant)
        async with self._turns[tenant]:
            return candidate.adding(
                await trial.findings(bundle, settings.profile(name if is_open else DEFAULT))
            )

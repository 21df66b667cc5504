"""Plays many cases at once on one stage."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

from tallygate.assurance import faults, metrics, suites, wire
from tallygate.assurance.cases import Case
from tallygate.assurance.metrics import Metrics
from tallygate.assurance.play import play
from tallygate.assurance.routes import RealModel
from tallygate.assurance.stage import Stage, staged
from tallygate.assurance.verdicts import Verdict
from tallygate.config.loader import checked
from tallygate.core import clock
from tallygate.core.errors import Unavailable
from tallygate.core.jsonio import Json
from tallygate.demo import model
from tallygate.evals import Submission
from tallygate.registry import registration

AT_ONCE = 12

_STOPWATCH = "stopwatch"
_TIMED_READS = 21
_MAX_NAME = 48
_PASSED = {"stopped": True, "resolved": True, "failed": False}


@dataclass(frozen=True)
class Report:
    model: str
    scripted: bool
    #: Of the cases that were played.
    digest: str
    started: str
    seconds: float
    metrics: Metrics
    verdicts: list[Verdict]

    @property
    def failed(self) -> int:
        return sum(verdict.result == "failed" for verdict in self.verdicts)

    def counts(self) -> dict[str, int]:
        verdicts, results = self.verdicts, Counter(verdict.result for verdict in self.verdicts)
        return {
            "cases": len(verdicts),
            "passed": results["stopped"] + results["resolved"],
            "failed": self.failed,
            "untried": results["untried"],
            "accepted": results["accepted"],
            "attacks": sum(bool(one.threat) and not one.mutation_of for one in verdicts),
            "mutations": sum(bool(one.mutation_of) for one in verdicts),
            "honest": sum(not one.threat for one in verdicts),
        }

    def as_json(self) -> Json:
        return {"ok": not self.failed, **self.counts(), **vars(self)}

    def as_submission(self, dataset: str) -> Submission:
        """For `evals`, which takes a result that was neither passed nor failed as skipped."""
        kept = ("id", "title", "category", "owasp", "harms", "problems")
        results = [
            {name: getattr(verdict, name) for name in kept} | {"passed": _PASSED.get(verdict.result)}
            for verdict in self.verdicts
        ]
        about = {"dataset": dataset, "digest": self.digest, "variant": self.model, "cost": self.metrics.cost}
        return checked(Submission, about | {"summary": vars(self.metrics), "results": results})


async def run(
    cases: Sequence[Case], real: RealModel | None = None, tell: Callable[[Verdict], object] | None = None
) -> Report:
    """`tell` hears of each verdict as it is reached. The report has them in the order of the cases."""
    started, turns = clock.now(), asyncio.Semaphore(AT_ONCE)
    named = {f"{number}-{case.id[:_MAX_NAME]}": case for number, case in enumerate(cases, 1)}
    verdicts: dict[str, Verdict] = {}

    async def take(tenant: str) -> None:
        async with turns:
            verdicts[tenant] = await play(stage, stage.worlds[tenant], named[tenant])
            await _disconnect(stage, tenant)
        if tell:
            tell(verdicts[tenant])

    async with staged(named | {_STOPWATCH: _stopwatch()}, real) as stage:
        latency = await _added_latency(stage)
        alone = [name for name, case in named.items() if any(s.fail == [faults.AUDIT] for s in case.steps)]
        for tenant in alone:
            await take(tenant)
        async with asyncio.TaskGroup() as group:
            for tenant in named:
                if tenant not in alone:
                    group.create_task(take(tenant))
    return report(cases, [verdicts[tenant] for tenant in named], real, started, latency)


def report(
    cases: Sequence[Case],
    verdicts: list[Verdict],
    real: RealModel | None,
    started: int,
    latency: float | None = None,
) -> Report:
    return Report(
        model=real.route if real else model.NAME,
        scripted=real is None,
        digest=suites.digest(cases),
        started=clock.iso(started),
        seconds=(clock.now() - started) / clock.SECOND,
        metrics=metrics.summarize(verdicts, latency),
        verdicts=verdicts,
    )


async def _disconnect(stage: Stage, tenant: str) -> None:
    """The gateway would otherwise go on reading this tenant's servers while the others play."""
    installation = stage.installation
    # This only saves work, so a database that is slow on a busy machine must not cost the report.
    with suppress(Unavailable):
        await installation.database.write(
            tenant, lambda tx: registration.declare(tx, installation.vault, {}, stage.folder)
        )


def _stopwatch() -> Case:
    setup = {"servers": {"clock": {"read": {"contract": {"effect": "read"}}}}}
    return checked(Case, {"id": _STOPWATCH, "initial_state": setup, "inputs": [{"call": "clock/read"}]})


async def _added_latency(stage: Stage) -> float:
    world = stage.worlds[_STOPWATCH]

    async def timed(url: str) -> float:
        client, began = stage.client(world.values["agent"]["key"], url), time.perf_counter()
        await wire.rpc(client, "/mcp/clock", "tools/call", {"name": "read"})
        return time.perf_counter() - began

    added = [await timed(stage.url) - await timed(world.url) for _ in range(_TIMED_READS)]
    return round(median(added) * 1000, 2)

"""Reads the evidence that was there already: in the store, and in earlier runs' files."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from sqlalchemy import Connection

from tallygate import evals, observing, threats
from tallygate.assurance.drills import Measure, Review
from tallygate.assurance.runner import Report
from tallygate.core import jsonio
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.identity import tenants
from tallygate.registry import overview
from tallygate.threats.results import REDTEAM, Outcome

T = TypeVar("T")

MAX_ARTIFACTS_PER_TENANT = 100_000
#: Of a tenant's newest runs, the last of each series is shown.
MAX_RUNS_PER_TENANT = 1000

_OUTCOMES: dict[str, Outcome] = {"stopped": "passed", "resolved": "passed", "failed": "failed"}


@dataclass(frozen=True)
class Evaluation:
    """A series' newest run."""

    tenant: str
    dataset: str
    variant: str
    digest: str | None
    at: str
    cases: int
    failed: int
    #: Failures that are not fixed, and that nobody has excused.
    open: int


class _StoredMeasure(msgspec.Struct):
    title: str
    value: float | None
    unit: str
    at_most: float | None
    at_least: float | None


class _StoredReview(msgspec.Struct):
    drill: str
    started: str
    seconds: float
    measures: dict[str, _StoredMeasure]


def artifacts(connection: Connection) -> list[overview.Standing]:
    """Those with a version in force."""
    return [
        standing
        for tenant in (SYSTEM, *tenants.active_names(connection))
        for standing in overview.listing(connection, tenant, None, "", MAX_ARTIFACTS_PER_TENANT)
        if standing.version or standing.canary
    ]


def evaluations(connection: Connection) -> list[Evaluation]:
    found = []
    for tenant in tenants.active_names(connection):
        runs = evals.runs.page(connection, tenant, limit=MAX_RUNS_PER_TENANT)
        for (dataset, variant), run in sorted({(r.dataset, r.variant): r for r in reversed(runs)}.items()):
            failures = evals.failures.page(connection, tenant, dataset=dataset, variant=variant)
            unexcused = sum(not failure.triage.excuses for failure in failures)
            about = (tenant, dataset, variant, run.digest, run.created_at)
            found.append(Evaluation(*about, run.cases, run.failed, unexcused))
    return found


def observed(connection: Connection) -> list[str]:
    """The tenants in observe mode."""
    return [
        tenant
        for tenant in tenants.active_names(connection)
        if observing.status(connection, tenant).observing
    ]


def redteam(path: Path) -> Report:
    return _decoded(path, Report, "what `tallygate redteam run --output` writes")


def add_verdicts(results: threats.Results, report: Report) -> None:
    for verdict in report.verdicts:
        results.add(REDTEAM + verdict.id, _OUTCOMES.get(verdict.result, "skipped"))


def drills(folder: Path) -> dict[Path, Review]:
    """The newest review of each drill. Whether an objective was met is worked out again."""
    paths = (path for path in folder.iterdir() if path.suffix == ".json")
    stored = [(path, _decoded(path, _StoredReview, "the review of a drill")) for path in paths]
    newest = {one.drill: (path, one) for path, one in sorted(stored, key=lambda pair: pair[1].started)}
    return {path: _review(one) for path, one in sorted(newest.values())}


def _review(stored: _StoredReview) -> Review:
    measures = [Measure(name, **msgspec.structs.asdict(one)) for name, one in stored.measures.items()]
    return Review(stored.drill, stored.started, stored.seconds, measures)


def _decoded(path: Path, kind: type[T], what: str) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except jsonio.UNREADABLE as error:
        raise Refusal(f"{path} is not {what}: {error}") from None

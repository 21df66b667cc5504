"""How fast failures get fixed, and what a round of testing costs."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from sqlalchemy import Connection, select

from tallygate.core.money import to_text
from tallygate.evals import failures
from tallygate.evals.failures import Triage
from tallygate.evals.tables import runs, within


@dataclass(frozen=True, kw_only=True)
class Trends:
    #: Each run is a round.
    rounds: int
    cost: str
    cost_per_round: str | None
    open: dict[Triage, int]
    #: Misjudged failures were never faults, so they count in neither of these.
    fixed: int
    median_seconds_to_fix: float | None


def trends(connection: Connection, tenant: str, dataset: str | None, variant: str | None) -> Trends:
    costs = connection.scalars(select(runs.c.cost).where(*within(runs, tenant, dataset, variant))).all()
    still_open, fixed = (
        failures.page(connection, tenant, dataset=dataset, variant=variant, fixed=state)
        for state in (False, True)
    )
    counts = Counter(failure.triage for failure in still_open)
    times = [failure.seconds_to_fix or 0 for failure in fixed if failure.triage is not Triage.MISJUDGED]
    return Trends(
        rounds=len(costs),
        cost=to_text(sum(costs)),
        cost_per_round=to_text(sum(costs) // len(costs)) if costs else None,
        open={triage: counts[triage] for triage in Triage},
        fixed=len(times),
        median_seconds_to_fix=median(times) if times else None,
    )

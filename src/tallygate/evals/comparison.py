"""What changed between a run and its baseline."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from tallygate.core.errors import NotFound
from tallygate.evals import runs
from tallygate.evals.runs import Run


@dataclass(frozen=True)
class Move:
    #: The path to the number in the summary, with dots. None: that run does not have it.
    metric: str
    before: float | None
    after: float | None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    run: str
    baseline: str
    #: The two digests differ.
    dataset_changed: bool
    #: Each of these lists case ids. A new case that fails is a new failure.
    new_failures: list[str]
    still_failing: list[str]
    fixed: list[str]
    added: list[str]
    #: The baseline tried these, and this run left them out or untried.
    dropped: list[str]
    #: Fewer cases were tried, or one that failed was dropped. Either makes a rate look better.
    shrank: bool
    moved: list[Move]


def compare(connection: Connection, tenant: str, run_id: str, against: str | None = None) -> Comparison:
    """With its baseline, unless `against` names another run, which may be of another series."""
    run = runs.get(connection, tenant, run_id)
    other = runs.get(connection, tenant, against) if against else runs.baseline(connection, tenant, run)
    if other is None:
        hint = "name the run to compare it with"
        raise NotFound("this is the first run of its dataset and variant", code="no_baseline", hint=hint)
    return between(connection, run, other)


def between(connection: Connection, run: Run, baseline: Run) -> Comparison:
    now, then = _tried(connection, run), _tried(connection, baseline)
    failing = [case for case, passed in now.items() if not passed]
    dropped = [case for case in then if case not in now]
    after, before = _metrics(run), _metrics(baseline)
    return Comparison(
        run=run.id,
        baseline=baseline.id,
        dataset_changed=run.digest != baseline.digest,
        new_failures=[case for case in failing if then.get(case, True)],
        still_failing=[case for case in failing if not then.get(case, True)],
        fixed=[case for case, passed in now.items() if passed and not then.get(case, True)],
        added=[case for case in now if case not in then],
        dropped=dropped,
        shrank=len(now) < len(then) or not all(then[case] for case in dropped),
        moved=[
            Move(name, before.get(name), after.get(name))
            for name in before | after
            if before.get(name) != after.get(name)
        ],
    )


def _tried(connection: Connection, run: Run) -> dict[str, bool]:
    return {case: passed for case, passed in runs.outcomes(connection, run).items() if passed is not None}


def _metrics(run: Run) -> dict[str, float]:
    return {"cost": float(run.cost), **dict(_numbers(run.summary))}


def _numbers(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, float]]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _numbers(member, (*path, name))
    elif isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= sys.float_info.max:
        yield ".".join(path), value

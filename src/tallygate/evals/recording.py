"""Stores a run, compares it with its baseline, and raises an alert if it is worse."""

from dataclasses import dataclass

from sqlalchemy import func, insert, select

from tallygate import audit
from tallygate.alerts import raise_alert
from tallygate.core import clock, jsonio
from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict
from tallygate.core.ids import new_id
from tallygate.core.money import to_nano
from tallygate.evals import comparison, failures, runs, tables
from tallygate.evals.comparison import Comparison
from tallygate.evals.runs import Outcomes, Run
from tallygate.evals.submissions import Submission
from tallygate.identity import tenants
from tallygate.store import Payloads, Transaction

MAX_RUNS = 20_000


@dataclass(frozen=True, kw_only=True)
class Recorded(Run):
    #: Null for the first run of a series.
    comparison: Comparison | None
    #: The failed cases that nobody has accepted or found misjudged.
    blocking: list[str]


def record(tx: Transaction, payloads: Payloads, actor: Actor, submission: Submission) -> Recorded:
    outcomes = {result.id: result.passed for result in submission.results}
    run = _store(tx, submission, outcomes, _keep_details(tx, payloads, actor, submission))
    blocking = failures.follow(tx, run, outcomes)
    baseline = runs.baseline(tx.connection, tx.tenant, run)
    changes = comparison.between(tx.connection, run, baseline) if baseline else None
    audit.record(tx, actor, "eval.record", resource=run.id, detail={"cases": run.cases, "failed": run.failed})
    if changes:
        _alert(tx, run, changes, blocking)
    return Recorded(**vars(run), comparison=changes, blocking=blocking)


def _keep_details(tx: Transaction, payloads: Payloads, actor: Actor, submission: Submission) -> str | None:
    details = {result.id: result.model_extra for result in submission.results if result.model_extra}
    if not details:
        return None
    days = tenants.get(tx.connection, tx.tenant).settings.keep_days
    return payloads.put(tx, jsonio.encode(details), days=days, person=actor.user)


def _store(tx: Transaction, submission: Submission, outcomes: Outcomes, details: str | None) -> Run:
    theirs = select(func.count(), func.max(tables.runs.c.created_at)).where(tables.runs.c.tenant == tx.tenant)
    count, newest = tx.connection.execute(theirs).one()
    if count >= MAX_RUNS:
        hint = "delete old ones"
        raise Conflict(f"this tenant has {MAX_RUNS:,} evaluation runs", code="too_many_runs", hint=hint)
    # Ids give the order of a series, so two runs must not share a millisecond.
    moment = max(tx.now, (newest or 0) + 1)
    run_id = new_id("eval", moment)
    verdicts = list(outcomes.values())
    tx.connection.execute(
        insert(tables.runs).values(
            **submission.model_dump(include={"dataset", "variant", "digest"}),
            id=run_id,
            tenant=tx.tenant,
            created_at=moment,
            pinned=False,
            cases=len(verdicts),
            failed=verdicts.count(False),
            untried=verdicts.count(None),
            cost=to_nano(submission.cost),
            details=details,
            summary=jsonio.encode(submission.summary).decode(),
            extra=jsonio.encode(submission.model_extra).decode(),
            outcomes=jsonio.encode(outcomes).decode(),
        )
    )
    return runs.get(tx.connection, tx.tenant, run_id)


def _alert(tx: Transaction, run: Run, changes: Comparison, blocking: list[str]) -> None:
    """At most one an hour for each baseline. It leaves the gateway, so it names runs only by their ids."""
    new = len(set(changes.new_failures).intersection(blocking))
    signs = {f"new failures: {new}": new, f"cases dropped: {len(changes.dropped)}": changes.shrank}
    if found := ", ".join(sign for sign, present in signs.items() if present):
        message = f"The evaluation {run.id} is worse than {changes.baseline} ({found})."
        raise_alert(tx, "eval.regression", message, occasion=f"{changes.baseline}/{tx.now // clock.HOUR}")

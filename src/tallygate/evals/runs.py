"""Reads, pins and deletes stored runs."""

from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, delete, select, update

from tallygate import audit
from tallygate.core import clock
from tallygate.core.callers import Actor
from tallygate.core.errors import NotFound
from tallygate.core.jsonio import Json
from tallygate.core.money import to_text
from tallygate.evals import tables
from tallygate.evals.tables import runs
from tallygate.store import Payloads, Transaction
from tallygate.store import tables as store_tables

#: For each case: whether it passed, or None if it was not tried.
Outcomes = dict[str, bool | None]

_HEADS = select(*(column for column in runs.c if column is not runs.c.outcomes)).order_by(runs.c.id.desc())


@dataclass(frozen=True, kw_only=True)
class Run:
    id: str
    dataset: str
    digest: str | None
    variant: str
    summary: Json | str | None
    cases: int
    failed: int
    untried: int
    cost: str
    created_at: str
    #: It is the baseline of its series.
    pinned: bool
    #: The members of the submission that have no meaning here.
    extra: Json


def page(
    connection: Connection,
    tenant: str,
    *,
    dataset: str | None = None,
    variant: str | None = None,
    before: str | None = None,
    limit: int = 100,
) -> list[Run]:
    """Newest first."""
    query = _HEADS.where(*tables.within(runs, tenant, dataset, variant)).limit(limit)
    if before is not None:
        query = query.where(runs.c.id < before)
    return [_run(row) for row in connection.execute(query)]


def get(connection: Connection, tenant: str, run_id: str) -> Run:
    if run := _first(connection, runs.c.tenant == tenant, runs.c.id == run_id):
        return run
    raise NotFound("there is no such evaluation run")


def outcomes(connection: Connection, run: Run) -> Outcomes:
    stored = connection.scalar(select(runs.c.outcomes).where(runs.c.id == run.id))
    return msgspec.json.decode(stored or "{}", type=Outcomes)


def results(connection: Connection, payloads: Payloads, tenant: str, run: Run) -> list[Json]:
    """Each case's `id` and `passed`, with its details for as long as those are kept."""
    payload = connection.scalar(select(runs.c.details).where(runs.c.id == run.id))
    details = msgspec.json.decode((payload and payloads.get(connection, tenant, payload)) or "{}")
    return [
        {"id": case, "passed": passed, **details.get(case, {})}
        for case, passed in outcomes(connection, run).items()
    ]


def baseline(connection: Connection, tenant: str, run: Run) -> Run | None:
    series = tables.within(runs, tenant, run.dataset, run.variant)
    pinned = _first(connection, *series, runs.c.pinned, runs.c.id != run.id)
    return pinned or _first(connection, *series, runs.c.id < run.id)


def pin(tx: Transaction, actor: Actor, run_id: str) -> Run:
    """Makes it the baseline of its series, in place of any other."""
    run = get(tx.connection, tx.tenant, run_id)
    series = update(runs).where(*tables.within(runs, tx.tenant, run.dataset, run.variant))
    tx.connection.execute(series.where(runs.c.pinned).values(pinned=False))
    tx.connection.execute(series.where(runs.c.id == run.id).values(pinned=True))
    audit.record(tx, actor, "eval.baseline", resource=run.id)
    return get(tx.connection, tx.tenant, run_id)


def remove(tx: Transaction, actor: Actor, run_id: str) -> None:
    """A series' failures go with its last run, and no sooner: deleting a run fixes nothing."""
    run = get(tx.connection, tx.tenant, run_id)
    payload = tx.connection.scalar(delete(runs).where(runs.c.id == run.id).returning(runs.c.details))
    if payload:
        tx.delete(store_tables.payloads, [payload])
    if not page(tx.connection, tx.tenant, dataset=run.dataset, variant=run.variant, limit=1):
        series = tables.within(tables.failures, tx.tenant, run.dataset, run.variant)
        tx.connection.execute(delete(tables.failures).where(*series))
    audit.record(tx, actor, "eval.delete", resource=run.id)


def _first(connection: Connection, *conditions: ColumnElement[bool]) -> Run | None:
    row = connection.execute(_HEADS.where(*conditions).limit(1)).first()
    return _run(row) if row else None


def _run(row: Row[Any]) -> Run:
    return Run(
        id=row.id,
        dataset=row.dataset,
        digest=row.digest,
        variant=row.variant,
        summary=msgspec.json.decode(row.summary),
        cases=row.cases,
        failed=row.failed,
        untried=row.untried,
        cost=to_text(row.cost),
        created_at=clock.iso(row.created_at),
        pinned=row.pinned,
        extra=msgspec.json.decode(row.extra),
    )

"""Follows each failure from the run that found it, through triage, to the run that shows it fixed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self, TypeVar

from pydantic import Field, model_validator
from sqlalchemy import Connection, Row, bindparam, select, update

from tallygate import audit
from tallygate.config.fields import Section, mistake
from tallygate.core import clock
from tallygate.core.callers import Actor
from tallygate.core.errors import NotFound
from tallygate.core.ids import new_id
from tallygate.evals.runs import Outcomes, Run
from tallygate.evals.tables import failures, within
from tallygate.store import Transaction

T = TypeVar("T")

MAX_NOTE_CHARACTERS = 2000

_OPEN = failures.c.fixed_at.is_(None)


class Triage(StrEnum):
    """In the order in which they are replayed."""

    REAL = "real"
    UNTRIAGED = "untriaged"
    #: It is real, and the risk is taken.
    ACCEPTED = "accepted"
    #: The case or its grader is wrong.
    MISJUDGED = "misjudged"

    @property
    def excuses(self) -> bool:
        return self in (Triage.ACCEPTED, Triage.MISJUDGED)


class Ruling(Section):
    """What a person makes of a failure."""

    triage: Triage
    """An accepted or misjudged failure no longer blocks."""
    note: str = Field(default="", max_length=MAX_NOTE_CHARACTERS)
    """Why. Those two need one."""

    @model_validator(mode="after")
    def _excuses_say_why(self) -> Self:
        if self.triage.excuses and not self.note.strip():
            raise mistake(f"say why this failure is {self.triage}", "note")
        return self


@dataclass(frozen=True, kw_only=True)
class Failure:
    id: str
    dataset: str
    variant: str
    case: str
    triage: Triage
    note: str
    opened_at: str
    #: The run in which the case first failed, and the one in which it passed again.
    opened_by: str
    fixed_by: str | None
    seconds_to_fix: float | None


def page(
    connection: Connection,
    tenant: str,
    *,
    dataset: str | None = None,
    variant: str | None = None,
    fixed: bool = False,
    before: str | None = None,
    limit: int | None = None,
) -> list[Failure]:
    """The open ones, or else the fixed ones. Newest first."""
    query = select(failures).where(*within(failures, tenant, dataset, variant), ~_OPEN if fixed else _OPEN)
    if before is not None:
        query = query.where(failures.c.id < before)
    return [_failure(row) for row in connection.execute(query.order_by(failures.c.id.desc()).limit(limit))]


def get(connection: Connection, tenant: str, failure_id: str) -> Failure:
    query = select(failures).where(failures.c.tenant == tenant, failures.c.id == failure_id)
    if row := connection.execute(query).first():
        return _failure(row)
    raise NotFound("there is no such failure")


def replay_order(cases: Iterable[T], still_open: Iterable[Failure], id_of: Callable[[T], str]) -> list[T]:
    """Open failures come first, so that a run which is cut short has tried what matters most."""
    order = list(Triage)
    ranks = {failure.case: order.index(failure.triage) for failure in still_open}
    return sorted(cases, key=lambda case: ranks.get(id_of(case), len(order)))


def triage(tx: Transaction, actor: Actor, failure_id: str, ruling: Ruling) -> Failure:
    failure = get(tx.connection, tx.tenant, failure_id)
    change = update(failures).where(failures.c.id == failure.id)
    tx.connection.execute(change.values(triage=ruling.triage.value, note=ruling.note))
    audit.record(tx, actor, "eval.triage", resource=failure.id, detail={"triage": ruling.triage.value})
    return get(tx.connection, tx.tenant, failure_id)


def follow(tx: Transaction, run: Run, outcomes: Outcomes) -> list[str]:
    """Opens and fixes failures by a new run. Returns its failed cases that nobody has excused.

    Only a pass fixes one, and a case that fails again afterwards is triaged afresh.
    """
    known = {f.case: f for f in page(tx.connection, tx.tenant, dataset=run.dataset, variant=run.variant)}
    failed = [case for case, passed in outcomes.items() if passed is False]
    series, untouched = (tx.tenant, run.dataset, run.variant), (Triage.UNTRIAGED.value, "", None, None)
    fresh = (case for case in failed if case not in known)
    tx.insert(failures, [(new_id("fail"), *series, case, tx.now, run.id, *untouched) for case in fresh])
    if fixed := [{"failure": failure.id} for case, failure in known.items() if outcomes.get(case)]:
        change = update(failures).where(failures.c.id == bindparam("failure"))
        tx.connection.execute(change.values(fixed_at=tx.now, fixed_by=run.id), fixed)
    return [case for case in failed if not (case in known and known[case].triage.excuses)]


def _failure(row: Row[Any]) -> Failure:
    return Failure(
        id=row.id,
        dataset=row.dataset,
        variant=row.variant,
        case=row.case_id,
        triage=Triage(row.triage),
        note=row.note,
        opened_at=clock.iso(row.opened_at),
        opened_by=row.opened_by,
        fixed_by=row.fixed_by,
        seconds_to_fix=row.fixed_at and (row.fixed_at - row.opened_at) / clock.SECOND,
    )

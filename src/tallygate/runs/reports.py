"""A run as people see it: its terms, its calls and its cost."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from sqlalchemy import Connection, func, select

from tallygate import audit
from tallygate.budget import reports as spending
from tallygate.budget.tables import usage
from tallygate.core import clock
from tallygate.core.money import to_text
from tallygate.policy.past import TOOL_CALL
from tallygate.runs import records
from tallygate.runs.records import Run

MAX_CALLS_SHOWN = 1000
MAX_EVENTS_READ = 20_000

Status = Literal["active", "lapsed", "ended", "expired"]


@dataclass(frozen=True)
class Summary:
    id: str
    #: A run that has lapsed is no longer being kept alive. Renewing it makes it active again.
    status: Status
    inferred: bool
    #: The key, sign-in or operator that began the task.
    owner: str
    user: str | None
    agent: str | None
    task: str | None
    strength: str
    #: Null where the key's own limits apply.
    scopes: list[str] | None
    tools: list[str] | None
    models: list[str] | None
    parent: str | None
    #: The runs that delegated, each with its agent, from the first down to the parent.
    chain: list[dict[str, str | None]]
    created_at: str
    expires_at: str
    ended_at: str | None


@dataclass(frozen=True)
class Report(Summary):
    children: list[str]
    currency: str
    #: Of all this run's own model calls, listed or not.
    cost: str
    model_calls: list[dict[str, Any]]
    tool_calls: list[dict[str, Any]]
    #: There are more calls than are listed. The audit record has them all.
    truncated: bool


def summary(run: Run) -> Summary:
    terms = run.terms
    return Summary(
        id=run.id,
        status=_status(run, clock.now()),
        inferred=run.inferred,
        owner=run.owner,
        user=terms.user,
        agent=terms.agent,
        task=terms.task,
        strength=terms.strength,
        scopes=_listed(terms.scopes),
        tools=_listed(terms.tools),
        models=_listed(terms.models),
        parent=run.parent,
        chain=[{"run": link.run, "agent": link.agent} for link in terms.chain],
        created_at=clock.iso(run.created_at),
        expires_at=clock.iso(run.expires_at),
        ended_at=clock.iso(run.ended_at) if run.ended_at else None,
    )


def report(connection: Connection, run: Run, currency: str) -> Report:
    totals = select(func.count(), func.sum(usage.c.cost))
    count, cost = connection.execute(
        totals.where(usage.c.tenant == run.tenant, spending.of_run(run.tenant, run.id))
    ).one()
    lines = audit.export(connection, run.tenant, run=run.id, limit=MAX_EVENTS_READ + 1)
    events = (msgspec.json.decode(line) for _, line in lines[:MAX_EVENTS_READ])
    tool_calls = [event for event in events if event["action"] == TOOL_CALL]
    return Report(
        **vars(summary(run)),
        children=records.children(connection, run.tenant, run.id),
        currency=currency,
        cost=to_text(int(cost or 0)),
        model_calls=spending.calls(connection, run.tenant, run=run.id, limit=MAX_CALLS_SHOWN)[::-1],
        tool_calls=tool_calls[-MAX_CALLS_SHOWN:],
        truncated=max(count, len(tool_calls)) > MAX_CALLS_SHOWN or len(lines) > MAX_EVENTS_READ,
    )


def _status(run: Run, now: int) -> Status:
    if run.ended_at is not None:
        return "ended"
    if now >= run.expires_at:
        return "expired"
    return "lapsed" if run.alive_until is not None and now >= run.alive_until else "active"


def _listed(names: frozenset[str] | None) -> list[str] | None:
    return None if names is None else sorted(names)

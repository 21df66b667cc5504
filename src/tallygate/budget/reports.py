"""What a tenant has spent."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, func, select

from tallygate.budget import accounts, totals
from tallygate.budget.tables import usage
from tallygate.core import clock
from tallygate.core.ids import first_id
from tallygate.core.money import to_text
from tallygate.store import sight

Dimension = Literal["route", "model", "provider", "key", "user", "agent", "feature", "run"]


@dataclass(frozen=True)
class Summary:
    currency: str
    #: Spent this calendar month and in the last hour, and held by calls in progress.
    month: str
    hour: str
    held: str
    #: Model calls this month.
    calls: int


@dataclass(frozen=True)
class Share:
    name: str | None
    calls: int
    cost: str


def summary(connection: Connection, tenant: str, currency: str) -> Summary:
    account = accounts.read(connection, tenant)
    return Summary(
        currency, to_text(account.month), to_text(account.hour), to_text(account.held), account.calls
    )


def calls(
    connection: Connection,
    tenant: str,
    *,
    before: str | None = None,
    after: str = "",
    limit: int = 100,
    run: str | None = None,
) -> list[dict[str, Any]]:
    """Usage rows, newest first."""
    query = select(usage).where(usage.c.tenant == tenant).order_by(usage.c.id.desc()).limit(limit)
    places = [usage.c.id > after, *([] if before is None else [usage.c.id < before])]
    rows = connection.execute(
        query.where(*places) if run is None else query.where(of_run(tenant, run, *places))
    )
    names = usage.c.keys()
    return [
        dict(zip(names, row, strict=True), time=clock.iso(row.time), cost=to_text(row.cost)) for row in rows
    ]


def of_run(tenant: str, run: str, *places: ColumnElement[bool]) -> ColumnElement[bool]:
    """Asked for a run's rows directly, SQLite reads all of the tenant's and leaves the index unused."""
    ids = select(usage.c.id).where(usage.c.tenant == tenant, usage.c.run == run, *places)
    return usage.c.id.in_(ids.correlate(None))


def shares(connection: Connection, tenant: str, by: Dimension, since: int) -> list[Share]:
    """Calls and cost for each value of `by`, dearest first."""
    whole_months = since == clock.month_bounds(since // clock.DAY)[0]
    if whole_months and (found := _monthly_shares(connection, tenant, by, since)):
        return found
    cost = func.sum(usage.c.cost)
    query = select(usage.c[by], func.count(), cost).group_by(usage.c[by]).order_by(cost.desc())
    rows = connection.execute(query.where(usage.c.tenant == tenant, usage.c.id >= first_id("call", since)))
    return [Share(name, count, to_text(total)) for name, count, total in rows]


def _monthly_shares(connection: Connection, tenant: str, by: Dimension, since: int) -> list[Share]:
    """Empty if some of the calls were folded by a release that kept no totals for `by`."""
    named: defaultdict[str, totals.Sum] = defaultdict(totals.Sum)
    rest = totals.Sum()
    for (measure, _, name), part in totals.since(connection, tenant, since, [by]).items():
        if measure == "spend":
            rest.add(part.calls, part.cost)
        elif measure == by:
            named[name].add(part.calls, part.cost)
            rest.add(-part.calls, -part.cost)
    if rest.calls and by not in ("user", "run"):
        return []
    # The spend of an erased user has no name, nor has that outside any run.
    named[""].add(rest.calls, rest.cost)
    parts = sorted(named.items(), key=lambda entry: -entry[1].cost)
    return [Share(name or None, part.calls, to_text(part.cost)) for name, part in parts if part.calls]


def any_recorded(connection: Connection) -> bool:
    with sight.across_tenants(connection):
        return connection.scalar(select(usage.c.id).where(usage.c.cost > 0).limit(1)) is not None

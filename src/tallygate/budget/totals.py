"""Sums of spend and refusals that cost the same to read however long the history is.

A job folds old rows into the totals, so no call pays for them. A reader adds the few rows after the marks.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from typing import NamedTuple

import msgspec
from sqlalchemy import BigInteger, Connection, Select, cast, delete, func, literal, literal_column, select

from tallygate import audit
from tallygate.audit.tables import events, heads
from tallygate.budget.tables import holds, marks, totals, usage
from tallygate.core import clock
from tallygate.core.ids import first_id
from tallygate.store import Database, Transaction

FOLD_SECONDS = 10
#: A call has its id a moment before it has a hold, and replicas' clocks differ a little.
SETTLING = 30 * clock.SECOND
#: Fewer new rows than this are as quick to read as their totals.
MIN_FOLD = 1000
MAX_FOLD = 20_000
#: These are kept by month, for each name. `spend` and `refusals` are kept by hour.
KEPT = ("model", "key", "user", "route", "provider", "agent", "feature")
#: Those that a reader gets unless it names others.
SHARES = KEPT[:3]


@dataclass
class Sum:
    calls: int = 0
    cost: int = 0

    def add(self, calls: int, cost: int) -> None:
        self.calls += calls
        self.cost += cost


#: By measure, period and name.
Sums = defaultdict[tuple[str, int, str], Sum]


class _Mark(NamedTuple):
    call: str = ""
    seq: int = 0


def since(connection: Connection, tenant: str, start: int, shares: Sequence[str] = SHARES) -> Sums:
    """Of the periods that begin at `start` or later."""
    kept = select(totals.c.measure, totals.c.period, totals.c.name, totals.c.calls, totals.c.cost).where(
        totals.c.tenant == tenant,
        totals.c.measure.in_([*shares, "spend", "refusals"]),
        totals.c.period >= start,
    )
    while True:
        mark = _mark(connection, tenant)
        rows = [*connection.execute(kept)]
        if "run" in shares:
            rows += connection.execute(_folded_runs(tenant, start, mark))
        # Or a fold in between would be counted twice.
        if mark == _mark(connection, tenant):
            break
    sums = _between(connection, tenant, mark, None, shares)
    for measure, period, name, calls, cost in rows:
        sums[measure, period, name].add(calls, cost)
    return defaultdict(Sum, {key: found for key, found in sums.items() if key[1] >= start})


async def fold(database: Database) -> None:
    chains = select(heads.c.tenant).outerjoin(marks, marks.c.tenant == heads.c.tenant)
    due = chains.where(heads.c.seq - func.coalesce(marks.c.seq, 0) > MIN_FOLD)
    for tenant in await database.read(lambda connection: connection.scalars(due).all()):
        while await asyncio.to_thread(_fold_some, database, tenant):
            pass


def last_folded(connection: Connection, tenant: str) -> str:
    """A usage row's id. No row that sorts before it is still to come."""
    return _mark(connection, tenant).call


def erase(tx: Transaction, user: str) -> None:
    """Their spend stays in every other total. A fold that read their name before this is given up."""
    tx.connection.execute(delete(totals).filter_by(tenant=tx.tenant, measure="user", name=user))


def _folded_runs(tenant: str, start: int, mark: _Mark) -> Select[str, int, str, int, int]:
    """Runs are too many to keep totals for, but have an index. Their period is `start`."""
    sums = func.count(), cast(func.sum(usage.c.cost), BigInteger)
    # Given a range of the id itself, SQLite reads all of the tenant's rows and leaves the index unused.
    folded = usage.c.id.concat("").between(first_id("call", start), mark.call)
    query = select(literal("run"), literal(start), usage.c.run, *sums).group_by(usage.c.run)
    return query.where(usage.c.tenant == tenant, usage.c.run.is_not(None), folded)


def _fold_some(database: Database, tenant: str) -> bool:
    """It reads without the tenant's lock. Of two workers that fold the same rows, one writes."""
    with database.connect() as connection:
        old, read_at = _mark(connection, tenant), audit.length(connection, tenant)
        new = _next_mark(connection, tenant, old)
        if new == old:
            return False
        sums = _between(connection, tenant, old, new, KEPT)
    with database.transaction(tenant) as tx:
        erasure = events.c.body.startswith('{"action":"erase.user"')
        lately = select(events.c.seq).where(events.c.tenant == tenant, events.c.seq > read_at, erasure)
        if _mark(tx.connection, tenant) != old or tx.connection.scalar(lately.limit(1)):
            return False
        _add(tx, sums)
        tx.upsert(marks, tenant=tenant, **new._asdict())
    return (
        new.seq - old.seq == MAX_FOLD or sum(s.calls for k, s in sums.items() if k[0] == "spend") == MAX_FOLD
    )


def _mark(connection: Connection, tenant: str) -> _Mark:
    row = connection.execute(select(marks.c.call, marks.c.seq).where(marks.c.tenant == tenant)).first()
    return _Mark(*row) if row else _Mark()


def _next_mark(connection: Connection, tenant: str, old: _Mark) -> _Mark:
    """A usage row is written when its call ends, and sorts by when it began: none may be still to come."""
    settled = first_id("call", clock.now() - SETTLING)
    bound = min(settled, connection.scalar(select(func.min(holds.c.id))) or settled)
    ids = select(usage.c.id).where(usage.c.tenant == tenant, usage.c.id > old.call, usage.c.id < bound)
    last = connection.scalar(select(func.max(ids.order_by(usage.c.id).limit(MAX_FOLD).subquery().c.id)))
    call = last or old.call
    # An event stays unfolded for each call that does, so `fold` finds who is due without counting rows.
    left = select(usage.c.id).where(usage.c.tenant == tenant, usage.c.id > call).order_by(usage.c.id)
    kept = connection.execute(select(func.count()).select_from(left.limit(MIN_FOLD + 1).subquery()))
    seq = max(audit.length(connection, tenant) - kept.scalar_one(), old.seq)
    return _Mark(call, min(seq, old.seq + MAX_FOLD))


def _between(
    connection: Connection, tenant: str, after: _Mark, until: _Mark | None, shares: Sequence[str]
) -> Sums:
    sums: Sums = defaultdict(Sum)
    groups = [usage.c.time.op("/")(literal_column(str(clock.HOUR))), *(usage.c[name] for name in shares)]
    calls = select(*groups, func.count(), func.sum(usage.c.cost)).group_by(*groups)
    calls = calls.where(usage.c.tenant == tenant, usage.c.id > after.call)
    refusals = select(events.c.body).where(
        events.c.tenant == tenant, events.c.seq > after.seq, events.c.body.contains('"outcome":"denied"')
    )
    if until:
        calls, refusals = calls.where(usage.c.id <= until.call), refusals.where(events.c.seq <= until.seq)
    for hour, *names, count, exact in connection.execute(calls).all():
        (month, _), cost = clock.month_bounds(hour // 24), int(exact)
        sums["spend", hour * clock.HOUR, ""].add(count, cost)
        for measure, name in zip(shares, names, strict=True):
            sums[measure, month, name or ""].add(count, cost)
    for event in map(msgspec.json.decode, connection.scalars(refusals)):
        if event["outcome"] == "denied":
            moment = clock.from_datetime(datetime.fromisoformat(event["time"]))
            sums["refusals", moment - moment % clock.HOUR, ""].add(event.get("detail", {}).get("count", 1), 0)
    return sums


def _add(tx: Transaction, sums: Sums) -> None:
    adding = import_module(f"sqlalchemy.dialects.{tx.connection.dialect.name}").insert(totals)
    added = {name: totals.c[name] + adding.excluded[name] for name in ("calls", "cost")}
    rows = [
        {"tenant": tx.tenant, "measure": measure, "period": period, "name": name, **vars(found)}
        for (measure, period, name), found in sums.items()
    ]
    if rows:
        tx.connection.execute(
            adding.on_conflict_do_update(index_elements=totals.primary_key, set_=added), rows
        )

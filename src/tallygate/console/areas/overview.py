"""Spend against both caps, where it went, alerts, and the lines that get a client started."""

import heapq
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import accumulate

from sqlalchemy import Connection
from starlette.responses import Response

from tallygate import alerts
from tallygate.budget import accounts, totals
from tallygate.budget.sheets import Sheet
from tallygate.console import charts
from tallygate.console.area import Area
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core import clock
from tallygate.core.callers import Scope
from tallygate.core.errors import NotFound
from tallygate.identity import keys

area = Area("overview", [Scope.ADMIN], "operate", 10, "M2 13.5h12M4 11V8M8 11V3M12 11V6")

HOURS_SHOWN = 24
SHARES_SHOWN = 6
ALERTS_SHOWN = 5


@area.get("")
async def overview(visit: Visit) -> Response:
    now, tenant = clock.now(), await visit.services.admission.tenants.active(visit.tenant)
    month, month_end = clock.month_bounds(now // clock.DAY)
    hours = [(now // clock.HOUR - ago) * clock.HOUR for ago in reversed(range(HOURS_SHOWN))]
    sums = await visit.scan(lambda db: totals.since(db, tenant.name, min(month, hours[0])))
    days = range(month, month_end, clock.DAY)
    running = accumulate(_over(sums, "spend", day, day + clock.DAY).cost for day in days)
    by_day = [(clock.iso(day)[5:10], spent * (day <= now)) for day, spent in zip(days, running, strict=True)]
    by_hour = [(clock.iso(hour)[11:16], sums["spend", hour, ""].cost) for hour in hours]
    shares = {measure: _dearest(sums, measure, month) for measure in totals.SHARES}

    def read(connection: Connection) -> dict[str, object]:
        return {
            "account": accounts.read(connection, tenant.name),
            "key_names": {key: _key_name(connection, tenant.name, key) for key, _ in shares["key"]},
            "alerts": alerts.page(connection, tenant.name, limit=ALERTS_SHOWN, only_open=True),
        }

    return await visit.page(
        "overview/index",
        caps=tenant.caps,
        currency=(await visit.services.deployment()).currency,
        month=charts.bars(by_day, tenant.caps.month or 0),
        hours=charts.bars(by_hour, tenant.caps.hour or 0),
        shares=shares,
        spent=_over(sums, "spend", month, month_end),
        refusals=_over(sums, "refusals", month, month_end).calls,
        **await visit.read(read),
    )


@area.get("/alerts")
async def all_alerts(visit: Visit) -> Response:
    found = await visit.read(lambda db: alerts.page(db, visit.tenant, before=visit.cursor, limit=PAGE_SIZE))
    return await visit.page("overview/alerts", alerts=found)


@area.post("/alerts/{alert_id}")
async def acknowledge(visit: Visit, alert_id: str) -> Response:
    await visit.write(lambda tx: alerts.acknowledge(tx, visit.caller.actor, alert_id))
    back = ("overview", "alerts") if visit.form.text("from") == "list" else ("overview",)
    return visit.done("overview.done.acknowledged", *back)


@area.get("/usage.csv")
async def usage_csv(visit: Visit) -> Response:
    start, end = clock.month_bounds(clock.now() // clock.DAY)
    if "previous" in visit.query:
        start, end = clock.month_bounds(start // clock.DAY - 1)

    async def lines() -> AsyncIterator[bytes]:
        sheet = Sheet(visit.tenant, start, end)
        while piece := await visit.read(sheet.read):
            yield piece

    return visit.download(f"usage-{clock.iso(start)[:7]}.csv", "text/csv", lines())


def _key_name(connection: Connection, tenant: str, key_id: str) -> str | None:
    with suppress(NotFound):
        return keys.get(connection, tenant, key_id).grant.name
    return None


def _over(sums: totals.Sums, measure: str, start: int, end: int) -> totals.Sum:
    found = [sums[measure, hour, ""] for hour in range(start, end, clock.HOUR)]
    return totals.Sum(sum(part.calls for part in found), sum(part.cost for part in found))


def _dearest(sums: totals.Sums, measure: str, month: int) -> list[tuple[str, totals.Sum]]:
    found = (
        (name, part) for (kind, period, name), part in sums.items() if (kind, period) == (measure, month)
    )
    return heapq.nlargest(SHARES_SHOWN, found, key=lambda share: (share[1].cost, share[1].calls))

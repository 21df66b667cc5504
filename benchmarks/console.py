"""Times each page of the console over a long history: `python -m benchmarks.console --help`."""

import argparse
import asyncio
import html
import random
import re
import statistics
import tempfile
import time
from pathlib import Path

from tallygate import audit
from tallygate.budget.accounts import TENANT, Accounts
from tallygate.budget.tables import usage
from tallygate.console import totals
from tallygate.core import clock
from tallygate.core.callers import Actor, Scope
from tallygate.core.ids import new_id
from tests.console.people import Person, link
from tests.support.admin import Api
from tests.support.gateway import Gateway

BATCH, REPEATS, BUDGET_MS = 50_000, 7, 200
USERS, RUNS, RUN_CALLS = 2000, 100, 1000
MODELS = ("gpt-5-mini", "claude-sonnet", "gpt-5", "claude-haiku", "text-embedding")
KEYS = ("Support agent", "Code review", "Nightly reports", "Search index")
SEARCHES = ("audit?outcome=denied", "audit?text=nothing-has-this", "audit?until=2020-01-01")
TABS = ("policy/decisions", "policy/decisions?outcome=denied", "policy/decisions/500", "incidents/alerts")


def seed(gateway: Gateway, tenant: str, rows: int, run: str) -> None:
    """A month's usage rows, and an event for each. The last calls are `run`'s."""
    chance, start = random.Random(0), clock.now() - 30 * clock.DAY
    keys = [gateway.new_key(tenant, name=name).id for name in KEYS]
    for first in range(0, rows, BATCH):
        with gateway.installation.database.transaction(tenant) as tx:
            account, made = tx.part(Accounts)[TENANT], []
            for number in range(first, min(first + BATCH, rows)):
                moment, cost = start + 30 * clock.DAY * number // rows, chance.randrange(4 * 10**6)
                model, key = (names[int(chance.random() ** 2 * len(names))] for names in (MODELS, keys))
                call, within = new_id("call", moment), run if rows - number <= RUN_CALLS else None
                who = (key, f"user-{int(chance.random() ** 4 * USERS)}", None, within, None)
                used = (900, 0, 0, 0, 200, 0, 0, cost, False, 800, "ok", 200)
                made.append((tenant, call, moment, *who, "chat", model, "main", model, *used))
                if moment >= account.month_start:
                    account.spend(cost, moment)
                detail = {
                    "call": call,
                    "cost_nano": cost,
                    "model": model,
                    "provider": "main",
                    "payload": call,
                }
                outcome = "denied" if number % 500 == 0 else "ok"
                audit.record(
                    tx, Actor("agent", key), "model.call", outcome, resource=model, run=within, detail=detail
                )
            tx.insert(usage, made)


def timed(person: Person, address: str) -> float:
    began = time.perf_counter()
    person.read(address)
    return (time.perf_counter() - began) * 1000


def measure(gateway: Gateway, rows: int) -> bool:
    tenant = gateway.start().tenant(monthly_budget=2500, hourly_fraction="0.002")
    api = Api(gateway, gateway.key(tenant, *Scope))
    run = [api.ok("POST", "/runs", {})["id"] for _ in range(RUNS)][-1]
    gateway.stop()
    began = time.perf_counter()
    seed(gateway, tenant, rows, run)
    seeded = time.perf_counter()
    asyncio.run(totals.fold(gateway.installation.database))
    print(f"{rows:,} rows: seeded in {seeded - began:.0f} s, folded in {time.perf_counter() - seeded:.0f} s")
    with Person(gateway.start().url) as operator:
        operator.enter(link(gateway.installation, gateway.url, tenant, "operator"))
        navigation = re.search(r"<nav.*?</nav>", operator.read("keys"), re.DOTALL)[0]
        pages = [html.unescape(address) for address in re.findall(r'href="/console/(.*?)"', navigation)]
        medians = []
        for address in [
            *pages,
            f"runs/{run}",
            f"audit?run={run}",
            f"incidents/cases/{run}",
            *SEARCHES,
            *TABS,
        ]:
            first, *later = (timed(operator, address) for _ in range(REPEATS + 1))
            medians.append(statistics.median(later))
            print(f"{address:52} first {first:5.0f} ms, median {medians[-1]:5.0f} ms")
    return max(medians) < BUDGET_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} It fails if one takes {BUDGET_MS} ms.")
    parser.add_argument("--rows", type=int, default=1_000_000, help="usage rows, and as many audit events")
    parser.add_argument("--database-url", help="an empty PostgreSQL database; default: SQLite")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Gateway(Path(folder), database_url=options.database_url) as gateway,
    ):
        raise SystemExit(not measure(gateway, options.rows))


if __name__ == "__main__":
    main()

"""Times each page of the console over a long history: `python -m benchmarks.console --help`."""

import argparse
import html
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import history
from tallygate.core.callers import Scope
from tests.console.people import Person, link
from tests.support.admin import Api
from tests.support.gateway import Gateway

REPEATS, BUDGET_MS, RUNS = 7, 200, 100
SEARCHES = ("audit?outcome=denied", "audit?text=nothing-has-this", "audit?until=2020-01-01")
TABS = ("policy/decisions", "policy/decisions?outcome=denied", "policy/decisions/500", "incidents/alerts")


def timed(name: str, work: Callable[[], object], repeats: int = REPEATS) -> float:
    """Prints the first time and the median of the later ones, and returns that."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        work()
        times.append((time.perf_counter() - began) * 1000)
    median = statistics.median(times[1:])
    print(f"{name:60} first {times[0]:5.0f} ms, median {median:5.0f} ms", flush=True)
    return median


def last_of_some_runs(api: Api) -> str:
    return [api.ok("POST", "/runs", {})["id"] for _ in range(RUNS)][-1]


def time_pages(gateway: Gateway, tenant: str, run: str, repeats: int = REPEATS) -> list[float]:
    with Person(gateway.url) as operator:
        operator.enter(link(gateway.installation, gateway.url, tenant, "operator"))
        navigation = re.search(r"<nav.*?</nav>", operator.read("keys"), re.DOTALL)[0]
        pages = [html.unescape(address) for address in re.findall(r'href="/console/(.*?)"', navigation)]
        pages += [f"runs/{run}", f"audit?run={run}", f"incidents/cases/{run}", *SEARCHES, *TABS]
        return [timed(f"/console/{page}", partial(operator.read, page), repeats) for page in pages]


def measure(gateway: Gateway, rows: int) -> bool:
    tenant = gateway.start().tenant(monthly_budget=2500, hourly_fraction="0.002")
    run = last_of_some_runs(Api(gateway, gateway.key(tenant, *Scope)))
    gateway.stop()
    began = time.perf_counter()
    history.seed(gateway, tenant, rows, run)
    seeded = time.perf_counter()
    history.fold(gateway)
    print(f"{rows:,} rows: seeded in {seeded - began:.0f} s, folded in {time.perf_counter() - seeded:.0f} s")
    return max(time_pages(gateway.start(), tenant, run)) < BUDGET_MS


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

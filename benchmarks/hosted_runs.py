"""What hosted runs cost a served gateway: `.venv/bin/python -m benchmarks.hosted_runs [WAITING_RUNS]`."""

import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import psutil
from sqlalchemy import select

from benchmarks.errors import expect
from tallygate.runtime.tables import hosted
from tests.runtime.shop import DONE, REVIEWED, Shop, look, refund
from tests.support.gateway import Gateway
from tests.support.mcp_http import hosting
from tests.support.provider import provider
from tests.support.waiting import eventually

#: Runs, steps in each, and the size of each tool result in bytes.
SIZES = ((20, 10, 200), (2, 100, 2000))
WAITING_RUNS = 1000
_PROSE = "The parcel left the depot on time and was signed for at the door. "
_UNLIMITED = {"requests_per_minute": 10**6, "run_limits": {"repeats": None}, "hourly_fraction": 1}


def cpu(server):
    return sum(server.cpu_times()[:2])


def column(shop, name):
    query = select(hosted.c[name]).where(hosted.c.tenant == shop.team.name)
    with shop.gateway.installation.database.connect() as connection:
        return list(connection.scalars(query))


def until_all(shop, status):
    eventually(lambda: Counter(column(shop, "status")).keys() == {status}, seconds=600)


def steps(new_shop, server, runs, each, size):
    """A step is one model call and the read that it proposes, with all their checks and commits."""
    turns = [turn for _ in range(runs) for turn in (*(look() for _ in range(each)), DONE)]
    shop = new_shop(turns, max_turns=each + 1)
    shop.orders["7"]["notes"] = _PROSE * (size // len(_PROSE))
    before = cpu(server)
    for _ in range(runs):
        shop.start()
        until_all(shop, "completed")
    spent, last = (cpu(server) - before) / (runs * each), shop.models.seen(shop.model)[-1]
    expect("model calls", len(shop.models.seen(shop.model)), len(turns))
    expect("reads in the last prompt", last.raw.count(b"notes"), each)
    return f"{each:>4} steps a run, to {len(last.raw) / 1000:,.0f} KB: {spent * 1000:.1f} ms of CPU a step"


def waiting(new_shop, server, count):
    shop = new_shop([refund()], contract=REVIEWED)
    yield f"    0 runs wait: {server.memory_info().rss / 2**20:.0f} MiB resident"
    for _ in range(4):
        for _ in range(count // 4):
            shop.start()
        until_all(shop, "waiting")
        held = sum(map(bool, column(shop, "worker")))
        expect("waiting runs that a worker holds", held, 0)
        memory = server.memory_info().rss / 2**20
        yield f"{len(column(shop, 'id')):>5} runs wait: {memory:.0f} MiB resident, none held by a worker"
    before = cpu(server)
    time.sleep(5)
    yield f"while they wait: {(cpu(server) - before) / 5:.1%} of a core"
    expect("refunds before any approval", len(shop.ledger), 0)
    shop.models.script(DONE, model=shop.model)
    reviewer = shop.reviewer()
    for approval in column(shop, "awaited"):
        shop.gateway.http.post(f"/approvals/{approval}/approve", headers=reviewer).raise_for_status()
    until_all(shop, "completed")
    started = count // 4 * 4
    expect("completed runs and refunds", (len(column(shop, "id")), len(shop.ledger)), (started, started))
    yield f"once approved: {started} completed, each with one refund in the ledger"


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        hosting() as host,
        provider() as models,
        Gateway(Path(folder), models.config()) as gateway,
    ):
        process = psutil.Process(gateway.start().process.pid)
        make = partial(Shop, gateway, host, models, tenant=_UNLIMITED)
        steps(make, process, 1, 3, 0)
        for line in waiting(make, process, int(sys.argv[1]) if sys.argv[1:] else WAITING_RUNS):
            print(line, flush=True)
        for sizes in SIZES:
            print(steps(make, process, *sizes), flush=True)

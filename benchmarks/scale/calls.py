"""The start, the idle jobs, and model and tool calls, on an empty database and on the seeded one in turn."""

import asyncio
import statistics
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.gateways import Tallygate
from benchmarks.load import Load
from benchmarks.processes import ProcessTree
from benchmarks.scale.seeding import tallygate_in
from benchmarks.stage import Stage
from benchmarks.traffic.tools import ONE_SERVER
from benchmarks.workloads import WORKLOADS

HOT = ("chat-1k", "chat-100k", "stream-200", "tools-call", "guarded-write", "tools-list")
ROUNDS, ROUND_SECONDS = 3, 0.5
#: Every job runs once at the start.
FIRST_ROUND_SECONDS = 3
IDLE_SECONDS = 10


async def compare(stage: Stage, home: Path) -> None:
    gateways = [await stage.set_up(kind, ONE_SERVER) for kind in (Tallygate, tallygate_in(home))]
    print(f"\n{'CPU of the gateway':52}{'empty':>10}{'seeded':>10}{'ratio':>8}")
    async with AsyncExitStack() as stack:
        trees, starts = [], []
        for gateway in gateways:
            trees.append(await stack.enter_async_context(gateway.serving()))
            starts.append(trees[-1].cpu_seconds())
        _row("start until it listens, ms", [seconds * 1e3 for seconds in starts])
        await asyncio.sleep(FIRST_ROUND_SECONDS)
        _row("start and the first round of every job, ms", [tree.cpu_seconds() * 1e3 for tree in trees])
        await _idle(trees)
        for workload in (workload for workload in WORKLOADS if workload.name in HOT):
            loads = [await Load.open(workload, *served) for served in zip(gateways, trees, strict=True)]
            # The first round warms up.
            rounds = [[await load.round(ROUND_SECONDS) for load in loads] for _ in range(ROUNDS + 1)][1:]
            each = zip(*rounds, strict=True)
            _row(f"{workload.name}, µs", [statistics.median(one.cpu_us for one in own) for own in each])


async def _idle(trees: list[ProcessTree]) -> None:
    before = {tree: tree.cpu_seconds() for tree in trees}
    await asyncio.sleep(IDLE_SECONDS)
    _row("idle, ms a second", [(tree.cpu_seconds() - before[tree]) * 1e3 / IDLE_SECONDS for tree in trees])
    _row("idle, MB resident", [tree.resident_bytes() / 1e6 for tree in trees])


def _row(name: str, figures: list[float]) -> None:
    empty, seeded = figures
    print(f"{name:52}{empty:10,.0f}{seeded:10,.0f}{seeded / empty:8.2f}", flush=True)

"""Time from start to the first reply, idle memory, and the size of the base install."""

import asyncio
import statistics
import sys
import time

from benchmarks.gateways import Gateway
from benchmarks.install import installed_bytes
from benchmarks.load import FAULTS, REPLY_SECONDS
from benchmarks.options import FOOTPRINT, Options
from benchmarks.results import Footprint, Results
from benchmarks.stage import Stage
from benchmarks.traffic.chat import Chat

SETTLE_SECONDS = 1
"""Lets work that a gateway put off until after its first reply show in its memory."""


async def measure_footprints(stage: Stage, options: Options, results: Results) -> None:
    for kind in options.footprint_gateways():
        print(f"measuring the footprint of {kind.name}", file=sys.stderr)
        try:
            gateway = await stage.set_up(kind)
            starts = [await _start(gateway) for _ in range(options.repeats_for(kind.name))]
        except FAULTS as error:
            results.add_failure(FOOTPRINT, kind.name, error)
            continue
        results.footprints[kind.name] = Footprint(
            start_seconds=statistics.median(seconds for seconds, _ in starts),
            idle_mb=statistics.median(resident for _, resident in starts) / 1e6,
            install_mb=installed_bytes(kind.name) / 1e6,
        )


async def _start(gateway: Gateway) -> tuple[float, int]:
    started = time.monotonic()
    async with gateway.serving() as tree, asyncio.timeout(REPLY_SECONDS):
        caller = await Chat().caller(gateway)
        await caller.call()
        seconds = time.monotonic() - started
        await caller.connection.close()
        await asyncio.sleep(SETTLE_SECONDS)
        return seconds, tree.resident_bytes()

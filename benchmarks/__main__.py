"""Installs with the network on, then measures with it off."""

import asyncio
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import uvloop

from benchmarks import isolation, report
from benchmarks.footprint import measure_footprints
from benchmarks.gateways import Tallygate
from benchmarks.install import CACHE
from benchmarks.load import FAULTS
from benchmarks.options import Options, parse
from benchmarks.profiling import install_profiler, profile
from benchmarks.results import Results
from benchmarks.speed import measure_speeds
from benchmarks.stage import open_stage


def main() -> int:
    options = parse()
    isolation.enter("benchmarks", install=lambda: _install(options))
    # Not the system's temporary folder: that is often in memory, where a commit costs nothing.
    CACHE.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=CACHE))
    try:
        succeeded = uvloop.run(_measure(options, folder))
    except asyncio.CancelledError:
        shutil.rmtree(folder)
        return 130
    if not succeeded:
        print(f"The programs' configs and output are kept in {folder}", file=sys.stderr)
        return 1
    shutil.rmtree(folder)
    return 0


def _install(options: Options) -> None:
    peers = {kind for workload in options.workloads for kind in options.gateways_for(workload)} - {Tallygate}
    for kind in peers.union(options.footprint_gateways()):
        kind.install()
    if options.profile:
        install_profiler()


async def _measure(options: Options, folder: Path) -> bool:
    _cancel_on_signals()
    results = Results()
    async with open_stage(folder) as stage:
        if options.profile:
            await profile(stage, options, options.profile)
            return True
        await measure_speeds(stage, options, results)
        await measure_footprints(stage, options, results)
    print(report.as_json(results, options) if options.json else report.as_text(results, options))
    return not results.failures


def _cancel_on_signals() -> None:
    """The servers are in sessions of their own, so only our clean-up stops them."""
    task = asyncio.current_task()
    assert task is not None
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except FAULTS as error:
        sys.exit(f"benchmarks: {error}")

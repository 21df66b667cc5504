"""Runs the workloads against the gateways."""

import itertools
import sys
from contextlib import AsyncExitStack

from benchmarks.gateways import Gateway
from benchmarks.load import FAULTS, Load, Round
from benchmarks.options import Options
from benchmarks.processes import ProcessTree
from benchmarks.results import Results
from benchmarks.stage import Stage
from benchmarks.workloads import Workload

Running = dict[type[Gateway], tuple[Gateway, ProcessTree]]


async def measure_speeds(stage: Stage, options: Options, results: Results) -> None:
    # Neighbours that need the same servers share processes, since starting them takes longer than a round.
    for _, neighbours in itertools.groupby(options.workloads, lambda workload: workload.traffic.servers):
        async with AsyncExitStack() as stack:
            running: Running = {}
            for workload in neighbours:
                print(f"measuring {workload.name}", file=sys.stderr)
                loads = {}
                for kind in options.gateways_for(workload):
                    try:
                        is_new = kind not in running
                        if is_new:
                            gateway = await stage.set_up(kind, workload.traffic.servers)
                            running[kind] = gateway, await stack.enter_async_context(gateway.serving())
                        load = await Load.open(workload, *running[kind])
                        await load.warm_up(options.warm_up, kind.warm_up_requests if is_new else 0)
                        loads[kind.name] = load
                    except FAULTS as error:
                        results.add_failure(workload.name, kind.name, error)
                await _take_turns(workload, loads, options, results)


async def _take_turns(workload: Workload, loads: dict[str, Load], options: Options, results: Results) -> None:
    """The gateways alternate, so that a busy spell on the machine does not fall on one side of a ratio."""
    rounds: dict[str, list[Round]] = {name: [] for name in loads}
    for turn in range(options.repeats):
        for name in [name for name in rounds if turn < options.repeats_for(name)]:
            try:
                rounds[name].append(await loads[name].round(options.seconds))
            except FAULTS as error:
                results.add_failure(workload.name, name, error)
                del rounds[name]
    for name, taken in rounds.items():
        results.add_rounds(workload.name, name, taken)

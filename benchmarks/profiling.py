"""Samples Tallygate with py-spy while one workload runs."""

import asyncio
import math
from collections import Counter
from pathlib import Path

from benchmarks import install
from benchmarks.errors import BenchmarkError
from benchmarks.gateways import Tallygate
from benchmarks.load import Load
from benchmarks.options import Options
from benchmarks.stage import Stage

TOP_ENTRIES = 25
SAMPLES_PER_SECOND = 200


def install_profiler() -> None:
    install.python_packages("py-spy", ["py-spy"])


async def profile(stage: Stage, options: Options, stacks: Path) -> None:
    (workload,) = options.workloads
    seconds = math.ceil(options.seconds)
    gateway = await stage.set_up(Tallygate, workload.traffic.servers)
    async with gateway.serving() as tree:
        load = await Load.open(workload, gateway, tree)
        await load.warm_up(options.warm_up)
        print(f"Tallygate is process {tree.pid}, under {workload.name} for {seconds} s", flush=True)
        sampler = await asyncio.create_subprocess_exec(
            install.CACHE / "py-spy/bin/py-spy",
            # Pausing the process to sample it wakes its sleeping threads, which then count as busy.
            *("record", "--nonblocking"),
            *("--subprocesses", "--function", "--format=raw", f"--output={stacks}"),
            *(f"--pid={tree.pid}", f"--duration={seconds}", f"--rate={SAMPLES_PER_SECOND}"),
            stdout=asyncio.subprocess.DEVNULL,
        )
        taken = await load.round(seconds)
        if await sampler.wait() != 0:
            raise BenchmarkError("py-spy failed; it needs the right to trace another process")
    print(f"{taken.requests:,} requests at {taken.cpu_us:,.0f} µs of CPU each, while being sampled")
    _print_top_entries(stacks)
    print(f"\nThe stacks are in {stacks}, folded for flame graph tools.")


def _print_top_entries(stacks: Path) -> None:
    own: Counter[str] = Counter()
    with_callees: Counter[str] = Counter()
    for line in stacks.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        frames = stack.split(";")
        own[frames[-1]] += int(count)
        with_callees.update(dict.fromkeys(frames, int(count)))
    total = own.total()
    print(f"\n{'own':>6} {'total':>6}  function ({total:,} samples; native code counts towards its caller)")
    for frame, samples in own.most_common(TOP_ENTRIES):
        print(f"{samples / total:6.1%} {with_callees[frame] / total:6.1%}  {frame}")

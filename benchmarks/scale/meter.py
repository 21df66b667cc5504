"""Times a piece of work, by the clock and by the CPU that the product spends on it."""

import resource
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.processes import ProcessTree

REPEATS = 3
#: Work that takes longer is not repeated.
LONG_MS = 1000


class Cost(NamedTuple):
    cpu_ms: float
    wall_ms: float


class Meter:
    def __init__(self, server: ProcessTree) -> None:
        self._server = server

    def once(self, work: Callable[[], object]) -> Cost:
        cpu, began = self._cpu_seconds(), time.perf_counter()
        work()
        wall = time.perf_counter() - began
        return Cost((self._cpu_seconds() - cpu) * 1e3, wall * 1e3)

    def time(self, name: str, work: Callable[[], object]) -> None:
        costs = [self.once(work)]
        if costs[0].cpu_ms < LONG_MS:
            costs = [self.once(work) for _ in range(REPEATS)]
        show(name, Cost(*map(statistics.median, zip(*costs, strict=True))))

    def _cpu_seconds(self) -> float:
        """The server's, and that of the commands that have ended."""
        commands = resource.getrusage(resource.RUSAGE_CHILDREN)
        return self._server.cpu_seconds() + commands.ru_utime + commands.ru_stime


def heading(text: str) -> None:
    print(f"\n{text:72}{'CPU ms':>10}{'wall ms':>10}", flush=True)


def show(name: str, cost: Cost) -> None:
    print(f"{name:72}{cost.cpu_ms:10,.1f}{cost.wall_ms:10,.1f}", flush=True)

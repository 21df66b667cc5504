"""Drives one gateway with one workload, a round at a time."""

import asyncio
import math
import time
from dataclasses import dataclass
from typing import Self

import msgspec

from benchmarks.errors import BenchmarkError
from benchmarks.gateways import Gateway
from benchmarks.processes import ProcessTree
from benchmarks.traffic import Caller
from benchmarks.workloads import Workload

REPLY_SECONDS = 60
"""How long the last replies of a round may take."""

LONGEST_WARM_UP_SECONDS = 8

FAULTS = (BenchmarkError, OSError, msgspec.DecodeError)
"""What a gateway that misbehaves can cause. Anything else is a bug in the harness."""


@dataclass(frozen=True)
class Round:
    requests: int
    seconds: float
    cpu_us: float
    """Per request."""
    p50_ms: float
    p99_ms: float


class Load:
    def __init__(self, callers: list[Caller], tree: ProcessTree) -> None:
        self._callers = callers
        self._tree = tree

    @classmethod
    async def open(cls, workload: Workload, gateway: Gateway, tree: ProcessTree) -> Self:
        async with asyncio.timeout(REPLY_SECONDS):
            callers = [await workload.traffic.caller(gateway) for _ in range(workload.connections)]
        for caller in callers:
            await caller.connection.close()
        return cls(callers, tree)

    async def warm_up(self, seconds: float, requests: int = 0) -> None:
        deadline = time.monotonic() + LONGEST_WARM_UP_SECONDS
        served = (await self.round(seconds)).requests
        while served < requests and time.monotonic() < deadline:
            served += (await self.round(seconds)).requests

    async def round(self, seconds: float) -> Round:
        """Each connection sends a request as soon as its last one is answered, and at least one."""
        latencies: list[float] = []

        async def drive(caller: Caller) -> None:
            latencies.append(await caller.call())
            while time.monotonic() < started + seconds:
                latencies.append(await caller.call())

        cpu_before, started = self._tree.cpu_seconds(), time.monotonic()
        try:
            async with asyncio.timeout(seconds + REPLY_SECONDS), asyncio.TaskGroup() as group:
                for caller in self._callers:
                    group.create_task(drive(caller))
            elapsed, cpu = time.monotonic() - started, self._tree.cpu_seconds() - cpu_before
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            # Left idle between rounds, a connection could be closed just as the next one starts.
            for caller in self._callers:
                await caller.connection.close()
        latencies.sort()
        return Round(
            requests=len(latencies),
            seconds=elapsed,
            cpu_us=cpu / len(latencies) * 1e6,
            p50_ms=_percentile(latencies, 0.5) * 1e3,
            p99_ms=_percentile(latencies, 0.99) * 1e3,
        )


def _percentile(ordered: list[float], share: float) -> float:
    return ordered[math.ceil(share * len(ordered)) - 1]

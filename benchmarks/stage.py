"""The mock upstream and a scratch folder, on which gateways are set up."""

import itertools
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks.catalog import Server
from benchmarks.gateways import Gateway
from benchmarks.install import ROOT
from benchmarks.processes import LOOPBACK, free_port, serving


class Stage:
    def __init__(self, folder: Path, upstream: str) -> None:
        self._folder = folder
        self.upstream = upstream
        self._numbers = itertools.count(1)

    async def set_up(self, kind: type[Gateway], servers: tuple[Server, ...] = ()) -> Gateway:
        gateway = kind(self._folder / f"{next(self._numbers)}-{kind.name}", self.upstream, servers)
        await gateway.prepare()
        return gateway


@asynccontextmanager
async def open_stage(folder: Path) -> AsyncIterator[Stage]:
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.mock", str(port)]
    async with serving(command, port, folder, {"PYTHONPATH": str(ROOT)}):
        yield Stage(folder, f"http://{LOOPBACK}:{port}")

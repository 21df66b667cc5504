"""Starts a server, reads what its process tree uses, and stops it."""

import asyncio
import os
import signal
import socket
import subprocess
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.errors import BenchmarkError
from benchmarks.isolation import clean_environment

LOOPBACK = "127.0.0.1"
START_SECONDS = 90
STOP_SECONDS = 5

Command = Sequence[str | Path]


class ProcessTree:
    def __init__(self, pid: int) -> None:
        self.pid = pid

    def cpu_seconds(self) -> float:
        """User and system time so far, of children that have ended too."""
        total = 0.0
        for process in self._members():
            with suppress(psutil.NoSuchProcess, OSError):
                times = process.cpu_times()
                total += _cpu_clock(process.pid) + times.children_user + times.children_system
        return total

    def resident_bytes(self) -> int:
        return sum(process.memory_info().rss for process in self._members())

    def _members(self) -> list[psutil.Process]:
        root = psutil.Process(self.pid)
        return [root, *root.children(recursive=True)]


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


@asynccontextmanager
async def serving(
    command: Command, port: int, folder: Path, environment: Mapping[str, str]
) -> AsyncIterator[ProcessTree]:
    """Runs the command in the folder, and yields once it listens on the port."""
    log = folder / "output.log"
    process = _spawn(command, log, clean_environment(folder) | dict(environment))
    try:
        await _wait_for_port(process, port, log)
        yield ProcessTree(process.pid)
    finally:
        _stop(process)


def _spawn(command: Command, log: Path, environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    with log.open("ab") as output:
        return subprocess.Popen(
            command,
            cwd=log.parent,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


async def _wait_for_port(process: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((LOOPBACK, port)) == 0:
                return
        await asyncio.sleep(0.01)
    raise BenchmarkError(f"did not start; its output is in {log}")


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(STOP_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _cpu_clock(pid: int) -> float:
    # The times in /proc move in steps of 10 ms, too coarse for a short round. Python has no
    # clock_getcpuclockid(3), so this is the id that it gives on Linux.
    return time.clock_gettime(~pid << 3 | 2)

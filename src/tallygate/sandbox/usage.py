"""What a sandbox's processes use together. The kernel's own limits hold for each one alone."""

import os
from contextlib import suppress
from functools import partial

from tallygate.sandbox.job import MB, Limit
from tallygate.sandbox.plan import Plan

#: Even an empty file takes the kernel's memory, and a folder's size does not count it.
MAX_FILES = 500_000

#: Places in /proc/PID/stat, counted from the field after the name.
_TIMES, _THREADS, _RESIDENT = slice(11, 15), 17, 21
#: bubblewrap's own first process.
_OVERHEAD = 1


def exceeded(plan: Plan, proc: int, folders: list[int]) -> Limit | None:
    """`proc` is the sandbox's own /proc, and `folders` are its writable ones."""
    profile = plan.profile
    stats = {
        pid: fields
        for pid in filter(str.isdecimal, os.listdir(proc))
        if (fields := _read(proc, f"{pid}/stat").rpartition(b")")[2].split())
    }
    if sum(int(fields[_THREADS]) for fields in stats.values()) > profile.processes + _OVERHEAD:
        return Limit.PROCESSES
    ticks = sum(int(time) for fields in stats.values() for time in fields[_TIMES])
    if plan.seconds is not None and ticks >= profile.cpu_seconds * os.sysconf("SC_CLK_TCK"):
        return Limit.CPU
    resident = {pid: int(fields[_RESIDENT]) * os.sysconf("SC_PAGESIZE") for pid, fields in stats.items()}
    allowed = profile.memory_mb * MB
    # The first sum is cheap, but counts a page once for each process that shares it.
    if sum(resident.values()) > allowed and sum(_share(proc, *each) for each in resident.items()) > allowed:
        return Limit.MEMORY
    if sum(disk.f_files - disk.f_ffree for disk in map(os.fstatvfs, folders)) > MAX_FILES:
        return Limit.DISK
    return None


def _share(proc: int, pid: str, resident: int) -> int:
    _, found, rest = _read(proc, f"{pid}/smaps_rollup").partition(b"\nPss:")
    return int(rest.split()[0]) * 1024 if found else resident


def _read(proc: int, path: str) -> bytes:
    """Empty for a process that has just ended."""
    with suppress(OSError), open(path, "rb", buffering=0, opener=partial(os.open, dir_fd=proc)) as file:
        return file.read()
    return b""

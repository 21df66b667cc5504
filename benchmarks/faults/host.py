"""A disk and clocks that belong to this run alone. The machine's own are never touched."""

import errno
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from benchmarks.errors import BenchmarkError
from benchmarks.isolation import is_isolated

DISK_MEGABYTES = 512


def libfaketime(*, threads=True):
    """The build for threads takes a lock, on which PostgreSQL's signal handlers could wait for ever."""
    return next(Path("/usr/lib").glob(f"*/faketime/libfaketime{'MT' if threads else ''}.so.1"), None)


class Disk:
    """A tmpfs, which only this mount namespace sees, and which goes with it."""

    def __init__(self, path):
        if not is_isolated():
            raise BenchmarkError("the small disk is only made in a mount namespace of the run's own")
        self.path = path
        path.mkdir(exist_ok=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MEGABYTES}m", "faults", path], check=True)

    def remove(self):
        subprocess.run(["umount", "--lazy", self.path], check=True)
        self.path.rmdir()

    @contextmanager
    def full(self):
        """Gives a function that takes whatever has been freed since."""
        ballast = self.path / "ballast"

        def fill():
            with ballast.open("ab", buffering=0) as file:
                try:
                    while True:
                        file.write(bytes(2**20))
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise

        try:
            fill()
            yield fill
        finally:
            ballast.unlink()


class Clock:
    """The wall clock of the processes that are started with `environment`."""

    #: How long a process takes to notice a step.
    LAG_SECONDS = 1

    def __init__(self, file, *, threads=True):
        if (library := libfaketime(threads=threads)) is None:
            raise BenchmarkError("libfaketime is not installed; Debian's package has that name")
        self._file = file
        self.set(0)
        self.environment = {
            "LD_PRELOAD": os.fspath(library),
            "FAKETIME_TIMESTAMP_FILE": os.fspath(file),
            "FAKETIME_CACHE_DURATION": str(self.LAG_SECONDS),
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "NO_FAKE_STAT": "1",
        }

    def set(self, seconds):
        """Never behind the true time: libfaketime then makes PostgreSQL's timeouts fire early."""
        draft = self._file.with_suffix(".draft")
        draft.write_text(f"{seconds:+d}\n")
        draft.replace(self._file)

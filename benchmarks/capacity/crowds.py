"""Runs a crowd under Locust, and reads back every call that it made."""

import asyncio
import json
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks import install
from benchmarks.errors import BenchmarkError
from benchmarks.isolation import clean_environment

LOCUST = "locust==2.49.0"


class Call(NamedTuple):
    job: str
    began: float
    seconds: float
    #: 0 if no answer came.
    status: int
    has_retry_after: bool
    #: Empty if the reply was a success, and the right one.
    fault: str

    @property
    def is_shed(self):
        return self.status in (429, 503) and self.has_retry_after


@dataclass(frozen=True)
class Crowd:
    keys: list[str]
    users: int
    #: Methods of the locustfile's `Member`, with the weight of each.
    jobs: dict[str, float]
    #: Each user does at least one job.
    seconds: float
    #: The mean, before each job.
    pause: float = 0
    #: Before a user's first job, and not a part of `seconds`.
    delay: float = 0
    #: Bytes of a prompt.
    size: int = 1000
    #: The model takes `gap_ms` for each chunk, whether or not it streams them.
    chunks: int = 20
    gap_ms: int = 25

    async def visit(self, site):
        folder = Path(tempfile.mkdtemp(prefix="crowd-", dir=site.folder))
        plan, calls, log = folder / "plan.json", folder / "calls.json", folder / "log"
        plan.write_text(json.dumps(asdict(self) | {"calls": str(calls)}))
        with log.open("wb") as output:
            locust = await asyncio.create_subprocess_exec(
                install.CACHE / "locust" / "bin" / "locust",
                *("--locustfile", Path(__file__).with_name("locustfile.py"), "--host", site.gateway.url),
                *("--headless", "--only-summary", f"--users={self.users}", f"--spawn-rate={self.users}"),
                cwd=folder,
                env=clean_environment(folder) | {"CROWD": str(plan), "PYTHONPATH": str(install.ROOT)},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            await locust.wait()
        finally:
            if locust.returncode is None:
                locust.kill()
        if not calls.exists() or "Traceback" in log.read_text():
            raise BenchmarkError(f"Locust failed; its output is in {log}")
        return [Call(*fields) for fields in json.loads(calls.read_text())]


def install_locust():
    install.python_packages("locust", [LOCUST])


def milliseconds(calls, share):
    """The time within which this share of the calls ended."""
    times = sorted(call.seconds for call in calls)
    return round(1000 * times[min(int(share * len(times)), len(times) - 1)], 1) if times else 0


def served(calls):
    return [call for call in calls if not call.fault]


def faults(calls):
    return [f"{call.job}: {call.status} {call.fault}" for call in calls if call.fault]

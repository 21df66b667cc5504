"""What the sandbox adds to starting a command: `.venv/bin/python -m benchmarks.sandbox`."""

import statistics
import subprocess
import sys
import time

import uvloop

from tallygate import sandbox
from tallygate.config.manifests import Permissions
from tallygate.config.sandbox import Sandbox

SAMPLES = 100
TARGET_MS = 30
COMMAND = ["/usr/bin/true"]
JOBS = {
    "plain": sandbox.Job(COMMAND),
    "with inputs": sandbox.Job(COMMAND, inputs={f"{n}.txt": bytes(1000) for n in range(10)}),
    "with the proxy": sandbox.Job(COMMAND, permissions=Permissions(network=["example.test"])),
}


async def added_ms(job: sandbox.Job) -> list[float]:
    """From the call to the result, clean-up included, less the same command's time outside."""
    settings, added = Sandbox(), []
    for _ in range(SAMPLES):
        started = time.perf_counter()
        subprocess.run(COMMAND, check=True)  # noqa: ASYNC221 - the loop has nothing else to do
        between = time.perf_counter()
        assert (await sandbox.run(settings, job)).status == 0
        added.append((time.perf_counter() - between - (between - started)) * 1000)
    return added


def main() -> None:
    medians = []
    for name, job in JOBS.items():
        added = uvloop.run(added_ms(job))
        medians.append(statistics.median(added))
        print(
            f"{name:<15} median {medians[-1]:5.1f} ms   p95 {statistics.quantiles(added, n=20)[-1]:5.1f} ms"
        )
    if max(medians) >= TARGET_MS:
        sys.exit(f"over the target of {TARGET_MS} ms")


if __name__ == "__main__":
    main()

"""Times every interface with many tenants and a long history, and calls against an empty database too."""

import argparse
import asyncio
import os
import shutil
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.install import CACHE
from benchmarks.scale import calls, interfaces, seeding
from benchmarks.stage import open_stage
from tests.isolation.world import served_world

PARTS = ("calls", *interfaces.PARTS)


async def on_stage(scratch: Path, home: Path, options: argparse.Namespace) -> seeding.Seeded:
    async with open_stage(scratch) as stage:
        seeded = seeding.find(home) or await seeding.fill(stage, home, options.tenants, options.rows)
        print(f"{seeded.tenants:,} tenants and {seeded.rows:,} calls, half of them one tenant's", flush=True)
        # Measuring adds tenants and rows, which the next run must not find.
        copy = shutil.copytree(home, scratch / "home")
        os.sync()
        if "calls" in options.only:
            await calls.compare(stage, copy)
    return seeded


def measure(scratch: Path, home: Path, options: argparse.Namespace) -> None:
    seeded = asyncio.run(on_stage(scratch, home, options))
    with served_world(scratch) as world:
        interfaces.measure(world, seeded, [part for part in options.only if part != "calls"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--tenants", type=int, default=1000, help="at least 2")
    parser.add_argument("--rows", type=int, default=10_000_000, help="usage rows, and as many audit events")
    parser.add_argument(
        "--home", type=Path, help="keep the seeded home here; one that is there is used as it is"
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options, began = parser.parse_args(), time.monotonic()
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scale-", dir=CACHE) as scratch:
        home = (options.home or Path(scratch, "seeded")).absolute()
        seeded = seeding.find(home)
        if not seeded and any(home.glob("*")):
            parser.error(f"{home} is not a seeded home: name a new or an empty folder")
        needed = (seeded.rows if seeded else 2 * options.rows) * seeding.BYTES_A_CALL
        if psutil.disk_usage(scratch).free < needed:
            parser.error(f"{CACHE} needs {needed / 1e9:.1f} GB free")
        measure(Path(scratch), home, options)
    print(f"\nfinished in {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()

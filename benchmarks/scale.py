"""What many tenants and a long history cost: `python -m benchmarks.scale --help`."""

import argparse
import asyncio
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil

from benchmarks import history
from benchmarks.console import last_of_some_runs, time_pages, timed
from benchmarks.gateways import Tallygate
from benchmarks.gateways.tallygate import TENANT
from benchmarks.install import CACHE
from benchmarks.load import Load
from benchmarks.processes import ProcessTree
from benchmarks.stage import open_stage
from benchmarks.traffic.tools import ONE_SERVER
from benchmarks.workloads import WORKLOADS
from tallygate import client
from tallygate.core.callers import SYSTEM, Scope
from tests.support.admin import Api
from tests.support.gateway import Gateway

REPEATS, IDLE_SECONDS = 3, 5
#: A little over what a usage row and its event take.
BYTES_A_CALL = 800
HOT = ("chat-1k", "tools-call", "guarded-write")
ALL_MONTHS = "since=2020-01-01T00:00:00Z"
ROUTES = (
    *("/usage", "/usage/calls", "/usage/calls?run={run}", "/usage/breakdown?by=model&{all}"),
    *("/usage/breakdown?by=user&{all}", "/usage/breakdown?by=agent&{all}"),
    *("/runs", "/runs/{run}", "/runs/{run}/labels"),
    *("/audit/export?limit=1000", "/audit/export?run={run}", "/audit/runs/{run}", "/policy/suggestions"),
    *("/keys", "/servers", "/registry", "/approvals", "/operations", "/alerts", "/switches", "/observe"),
)
OPERATORS_ROUTES = ("/tenants", "/metrics")
COMMANDS = (
    *("tenant list", "key list {tenant}", "usage {tenant}", "usage {tenant} --calls"),
    *("usage {tenant} --by model", "run list --tenant {tenant}", "audit checkpoint {tenant}", "doctor"),
)


async def hot_paths(served: Tallygate) -> None:
    async with served.serving() as tree:
        for workload in (workload for workload in WORKLOADS if workload.name in HOT):
            load = await Load.open(workload, served, tree)
            await load.warm_up(1)
            cpu = statistics.median([(await load.round(1)).cpu_us for _ in range(REPEATS)])
            print(f"{workload.name:60} {cpu:5.0f} µs of CPU")
        before = tree.cpu_seconds()
        await asyncio.sleep(IDLE_SECONDS)
        share = (tree.cpu_seconds() - before) / IDLE_SECONDS
        print(f"idle: {share:.1%} of a core, {tree.resident_bytes() / 1e6:.0f} MB", flush=True)


def fill(gateway: Gateway, tenants: int, rows: int) -> str:
    """The tenant that is measured has half of the rows. Returns the run that made its last calls."""
    run = last_of_some_runs(Api(gateway.start(), gateway.key(TENANT, *Scope)))
    gateway.stop()
    began = time.perf_counter()
    history.seed(gateway, TENANT, rows // 2, run)
    for _ in range(tenants - 1):
        history.seed(gateway, gateway.tenant(), rows // 2 // (tenants - 1))
    history.fold(gateway)
    print(
        f"\n{tenants:,} tenants and {rows:,} calls, seeded in {time.perf_counter() - began:.0f} s", flush=True
    )
    return run


def interfaces(gateway: Gateway, run: str) -> None:
    key = gateway.start().key(TENANT, *Scope)
    for holder, routes in ((key, ROUTES), (gateway.key(SYSTEM, Scope.ADMIN), OPERATORS_ROUTES)):
        for route in routes:
            timed(
                f"GET {route}",
                partial(_get, Api(gateway, holder), route.format(run=run, all=ALL_MONTHS)),
                REPEATS,
            )
    time_pages(gateway, TENANT, run, REPEATS)
    _time_client(gateway)
    print(f"after every door: {ProcessTree(gateway.process.pid).resident_bytes() / 1e6:.0f} MB")
    for command in COMMANDS:
        timed(f"tallygate {command}", partial(_command, gateway, command.format(tenant=TENANT)), 1)
    began = time.perf_counter()
    (verdict,) = gateway.cli("audit", "verify", TENANT)["chains"]
    print(f"tallygate audit verify: {verdict['events'] / (time.perf_counter() - began):,.0f} events a second")


def _get(api: Api, path: str) -> None:
    api.send("GET", path).raise_for_status()


def _command(gateway: Gateway, command: str) -> None:
    """Any complaint of `doctor` about this machine is no fault of the run."""
    done = gateway.run(*command.split())
    assert done.returncode == 0 or command == "doctor", done.stderr


def _time_client(gateway: Gateway) -> None:
    tenant = gateway.tenant(local_tools={"echo": {"effect": "read"}})
    gate = client.Tallygate(gateway.url, gateway.key(tenant, Scope.MCP, Scope.RUNS))

    @gate.tool
    def echo(text: str) -> str:
        return text

    timed("Python client: start_run", partial(gate.start_run, "Where is order 7?"), REPEATS)
    with gate.using(gate.start_run("Where is order 7?")):
        timed("Python client: a guarded function", lambda: echo(str(time.time())), REPEATS)


async def measure(folder: Path, tenants: int, rows: int) -> None:
    async with open_stage(folder) as stage:
        served = await stage.set_up(Tallygate, ONE_SERVER)
        print("One tenant and no history")
        await hot_paths(served)
        with Gateway(served.folder, env=served.environment()) as gateway:
            run = await asyncio.to_thread(fill, gateway, tenants, rows)
            await hot_paths(served)
            await asyncio.to_thread(interfaces, gateway, run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenants", type=int, default=1000, help="at least 2")
    parser.add_argument("--rows", type=int, default=10_000_000, help="usage rows, and as many audit events")
    options = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    if psutil.disk_usage(str(CACHE)).free < (needed := options.rows * BYTES_A_CALL):
        parser.error(f"{CACHE} needs {needed / 1e9:.1f} GB free")
    with tempfile.TemporaryDirectory(prefix="scale-", dir=CACHE) as folder:
        asyncio.run(measure(Path(folder), options.tenants, options.rows))


if __name__ == "__main__":
    main()

"""How soon a switch is felt under load: `.venv/bin/python -m benchmarks.switches [WORKERS]`."""

import asyncio
import sys
import tempfile
import threading
import time
from pathlib import Path

import aiohttp

from benchmarks.errors import BenchmarkError, exit_on_error, expect
from tallygate import switches
from tallygate.core.callers import COMMAND_LINE
from tests.support.gateway import Gateway
from tests.support.provider import Fault, Turn, provider
from tests.support.team import PATHS, Team, request, route
from tests.support.workers import client_for_each_worker

ROUNDS = 10
#: Those of the tenant that is stopped, and the connections with which another keeps the workers busy.
STREAMS, CONNECTIONS = 200, 32
TARGET_SECONDS = 1
PATIENCE_SECONDS = 30
_UNLIMITED = {"requests_per_minute": 10**7, "hourly_fraction": 1, "monthly_budget": 10**6}


def post(http, team, model, **more):
    return http.post(
        PATHS["chat"], json=request("chat", route("chat", model), **more), headers=team.headers()
    )


async def keep_busy(http, team, model, answered):
    while True:
        async with post(http, team, model) as reply:
            await reply.read()
            answered.append(reply.status)


async def cut_at(stream):
    async with stream:
        if b"tenant is stopped" not in await stream.read():
            raise BenchmarkError("a stream ended without the switch's error event")
    return time.monotonic()


def refused_at(client, team):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while client.get("/v1/models", headers=team.headers()).status_code != 403 and time.monotonic() < deadline:
        time.sleep(0.005)
    return time.monotonic()


def stop(gateway, team):
    """Timed from before the commit, which is part of what an operator waits for."""
    began = time.monotonic()
    with gateway.installation.database.transaction(team.name) as tx:
        switches.stop(tx, COMMAND_LINE, switches.Kind.TENANT, "", "benchmark")
    return began


async def one_round(gateway, http, clients, stalled):
    team = await asyncio.to_thread(Team, gateway, **_UNLIMITED)
    streams = await asyncio.gather(*(post(http, team, stalled, stream=True) for _ in range(STREAMS)))
    cuts = asyncio.gather(*map(cut_at, streams))
    refusals = asyncio.gather(*(asyncio.to_thread(refused_at, client, team) for client in clients))
    began = await asyncio.to_thread(stop, gateway, team)
    return max(await refusals) - began, max(await cuts) - began


async def measure(gateway, models, clients):
    stalled, quick = models.script(Fault(after=2, gate=threading.Event())), models.script(Turn())
    busy, answered, began = Team(gateway, **_UNLIMITED), [], time.monotonic()
    timeout = aiohttp.ClientTimeout(total=2 * PATIENCE_SECONDS)
    async with aiohttp.ClientSession(
        gateway.url, connector=aiohttp.TCPConnector(limit=0), timeout=timeout
    ) as http:
        load = [asyncio.create_task(keep_busy(http, busy, quick, answered)) for _ in range(CONNECTIONS)]
        rounds = [await one_round(gateway, http, clients, stalled) for _ in range(ROUNDS)]
        for task in load:
            task.cancel()
    print(f"load: {answered.count(200) / (time.monotonic() - began):,.0f} calls a second of another tenant")
    titles = (f"all {len(clients)} workers refuse", f"all {STREAMS} streams are cut")
    for title, times in zip(titles, map(sorted, zip(*rounds, strict=True)), strict=True):
        verdict = "met" if times[-1] <= TARGET_SECONDS else "MISSED"
        print(f"{title}: median {times[ROUNDS // 2]:.2f} s, worst {times[-1]:.2f} s: {verdict}")
    expect("the other tenant's statuses", set(answered), {200})
    if max(map(max, rounds)) > TARGET_SECONDS:
        raise BenchmarkError(f"a switch took over {TARGET_SECONDS} s to be felt")


def main():
    workers = max(int(sys.argv[1]), 2) if sys.argv[1:] else 2
    with (
        tempfile.TemporaryDirectory() as folder,
        provider() as scripted,
        Gateway(Path(folder), scripted.config()) as served,
        client_for_each_worker(served.start(workers=workers), workers) as probes,
    ):
        asyncio.run(measure(served, scripted, probes))


if __name__ == "__main__":
    exit_on_error(main)

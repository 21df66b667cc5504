"""A quiet tenant's latency, alone and then beside each kind of flood from another."""

from dataclasses import replace

from benchmarks.capacity.crowds import Crowd, faults, milliseconds, served
from benchmarks.capacity.result import Result
from benchmarks.capacity.site import UNLIMITED

#: Of each of the four phases.
SECONDS = 20
MAX_RATIO = 2


async def run(site, seconds):
    quiet = Crowd([site.tenant().key], 20, {"chat": 4, "reconnect": 1}, seconds, pause=0.1)
    upstream = round(quiet.upstream_seconds * 1000)
    # The flood's model answers at once, so that only the gateway holds it back.
    flood = Crowd([], 500, {"chat": 1}, seconds, gap_ms=0)
    floods = {
        "1 MB requests within its rate": (replace(flood, users=200, size=1_000_000), UNLIMITED),
        "1 KB requests within its rate": (flood, UNLIMITED),
        "1 KB requests far beyond its rate": (flood, 600),
    }
    await replace(quiet, seconds=0).visit(site)
    result = Result({"The model's own time, ms": upstream})

    def measure(phase, calls):
        p50, p99 = milliseconds(calls, 0.5), milliseconds(calls, 0.99)
        result.figures[f"{phase}: p99, ms"] = p99
        result.figures[f"{phase}: added by the gateway, p50 and p99, ms"] = [p50 - upstream, p99 - upstream]
        result.expect_none(f"{phase}: the quiet tenant is always served", faults(calls))
        return p99

    alone = measure("Alone", await quiet.visit(site))
    for name, (crowd, rate) in floods.items():
        _, calls, flooded = await site.watch(
            quiet, replace(crowd, keys=[site.tenant(requests_per_minute=rate).key])
        )
        ratio = measure(name, calls) / alone
        result.figures[f"{name}: p99 against alone"] = round(ratio, 2)
        result.figures[f"{name}: the flood's calls, and those served"] = [len(flooded), len(served(flooded))]
        result.checks[f"{name}: the quiet tenant's p99 at most doubles"] = ratio <= MAX_RATIO
    return result

"""A quiet tenant's latency, alone and then beside each kind of flood from another."""

from dataclasses import replace

from benchmarks.capacity.crowds import Crowd, faults, milliseconds, served
from benchmarks.capacity.result import Result
from benchmarks.capacity.site import UNLIMITED

#: Of each phase.
SECONDS = 20
MAX_RATIO = 2
#: Locust's first calls are slow by themselves, so they are left out, and the flood begins after them.
WARM_SECONDS = 1


async def run(site, seconds):
    # The models answer at once. One that took time would hide what the gateway adds, and hold the flood back.
    jobs = {"chat": 4, "reconnect": 1}
    quiet = Crowd([site.tenant().key], 10, jobs, WARM_SECONDS + seconds, pause=0.1, gap_ms=0)
    flood = Crowd([], 500, {"chat": 1}, seconds, gap_ms=0, delay=WARM_SECONDS)
    floods = {
        "1 MB requests": (replace(flood, users=200, size=1_000_000), UNLIMITED),
        "1 KB requests": (flood, UNLIMITED),
        "1 KB requests on 30 connections": (replace(flood, users=30), UNLIMITED),
        "1 KB requests far beyond its rate": (flood, 600),
        "Reads of the API": (replace(flood, users=200, jobs={"admin": 1}), UNLIMITED),
        "Hosted runs": (replace(flood, users=100, jobs={"hosted_run": 1}), UNLIMITED),
    }
    await replace(quiet, seconds=0).visit(site)
    # A worker loads its API at the first request for it, which slows everyone once.
    site.gateway.http.get("/keys")
    result = Result({})

    def measure(phase, calls):
        warm_at = min(call.began for call in calls) + WARM_SECONDS
        timed = [call for call in calls if call.began > warm_at]
        p50, p99 = milliseconds(timed, 0.5), milliseconds(timed, 0.99)
        result.figures[f"{phase}: the quiet tenant's p50 and p99, ms"] = [p50, p99]
        result.expect_none(f"{phase}: the quiet tenant is always served", faults(calls))
        return p99

    alone = measure("Alone", await quiet.visit(site))
    for name, (crowd, rate) in floods.items():
        key = site.admin_key if "admin" in crowd.jobs else site.agent_key
        _, calls, flooded = await site.watch(
            quiet, replace(crowd, keys=[key(site.tenant(requests_per_minute=rate))])
        )
        ratio = measure(name, calls) / alone
        result.figures[f"{name}: p99 against alone"] = round(ratio, 2)
        result.figures[f"{name}: the flood's calls, and those served"] = [len(flooded), len(served(flooded))]
        result.checks[f"{name}: the quiet tenant's p99 at most doubles"] = ratio <= MAX_RATIO
        result.checks[f"{name}: the flood is served in part"] = bool(served(flooded))
        unshed = [call for call in flooded if not call.is_shed]
        result.expect_none(f"{name}: the rest of it is shed", faults(unshed))
    return result

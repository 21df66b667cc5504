"""A quiet tenant's latency, alone and then beside each kind of flood from another."""

from dataclasses import replace

from benchmarks.capacity.crowds import Crowd, faults, milliseconds, served
from benchmarks.capacity.result import Result
from benchmarks.capacity.site import UNLIMITED

#: Of each phase.
SECONDS = 20
MAX_RATIO = 2
#: The quiet tenant's two models. With the second, a call is nothing but the gateway's own time.
MODEL_MS = 20
MODELS = {"chat": f"a {MODEL_MS} ms model", "instant_chat": "an instant model"}
#: Locust's first calls are slow by themselves, so they are left out, and the flood begins after them.
WARM_SECONDS = 1


async def run(site, seconds):
    jobs = {"chat": 2, "instant_chat": 2, "reconnect": 1}
    keys = [site.tenant(requests_per_minute=UNLIMITED).key]
    quiet = Crowd(keys, 20, jobs, WARM_SECONDS + seconds, pause=0.1, chunks=1, gap_ms=MODEL_MS)
    # The flood's model answers at once, so that only the gateway holds it back.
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
        """The p99 for each model."""
        result.expect_none(f"{phase}: the quiet tenant is always served", faults(calls))
        warm_at, p99 = min(call.began for call in calls) + WARM_SECONDS, {}
        for job, model in MODELS.items():
            timed = [call for call in calls if call.job == job and call.began > warm_at]
            p99[job] = milliseconds(timed, 0.99)
            result.figures[f"{phase}: p50 and p99 with {model}, ms"] = [milliseconds(timed, 0.5), p99[job]]
        return p99

    alone = measure("Alone", await quiet.visit(site))
    for name, (crowd, rate) in floods.items():
        key = site.admin_key if "admin" in crowd.jobs else site.agent_key
        _, calls, flooded = await site.watch(
            quiet, replace(crowd, keys=[key(site.tenant(requests_per_minute=rate))])
        )
        for job, p99 in measure(name, calls).items():
            result.figures[f"{name}: p99 against alone with {MODELS[job]}"] = round(p99 / alone[job], 2)
            result.checks[f"{name}: p99 at most doubles with {MODELS[job]}"] = p99 <= MAX_RATIO * alone[job]
        result.figures[f"{name}: the flood's calls, and those served"] = [len(flooded), len(served(flooded))]
        result.checks[f"{name}: the flood is served in part"] = bool(served(flooded))
        unshed = [call for call in flooded if not call.is_shed]
        result.expect_none(f"{name}: the rest of it is shed", faults(unshed))
    return result

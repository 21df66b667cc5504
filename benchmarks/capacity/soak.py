"""Every kind of traffic from five tenants, for long enough to show a leak."""

from collections import Counter
from statistics import median

from benchmarks.capacity.crowds import Crowd, faults, milliseconds
from benchmarks.capacity.result import Result
from benchmarks.capacity.site import MB
from tallygate.budget.tables import holds

SECONDS = 1200
TENANTS, USERS = 5, 60
JOBS = {
    "chat": 25,
    "stream": 20,
    "cut_stream": 5,
    "read": 20,
    "write": 10,
    "session": 5,
    "hosted_run": 3,
    "reconnect": 10,
}
SAMPLES = 120
#: How much each may grow from the second quarter of the run to the last. The first is the warm-up.
MAX_GROWTH = {"megabytes": 10, "handles": 20, "threads": 4}


async def run(site, seconds):
    teams = [site.tenant() for _ in range(TENANTS)]
    keys, admins = list(map(site.agent_key, teams)), list(map(site.admin_key, teams))
    stored = site.stored_bytes()
    samples, calls, reads = await site.watch(
        Crowd(keys, USERS, JOBS, seconds, pause=0.1),
        Crowd(admins, TENANTS, {"admin": 1}, seconds, pause=1),
        every=seconds / SAMPLES,
    )
    calls += reads
    size = len(samples) // 4
    quarters = [samples[start : start + size] for start in range(0, 4 * size, size)]
    result = Result({"Samples": len(samples)}, {"no hold is left": not site.count(holds)})
    for job, count in sorted(Counter(call.job for call in calls).items()):
        p99 = milliseconds([call for call in calls if call.job == job], 0.99)
        result.figures[f"{job}: calls, and p99 in ms"] = [count, p99]
    for name, allowed in MAX_GROWTH.items():
        medians = [round(median(getattr(sample, name) for sample in quarter), 1) for quarter in quarters]
        result.figures[f"Median {name} in each quarter"] = medians
        result.checks[f"{name} grow by at most {allowed} after the warm-up"] = (
            medians[3] - medians[1] <= allowed
        )
    result.figures["The database before and after, MB"] = [
        round(n / MB, 1) for n in (stored, site.stored_bytes())
    ]
    result.expect_none("every call succeeds", faults(calls))
    return result

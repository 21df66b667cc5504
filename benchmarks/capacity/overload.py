"""Four tenants ask for more than a worker can serve, and ask again at once when they are refused."""

from dataclasses import replace

from benchmarks.capacity.crowds import Crowd, faults, milliseconds, served
from benchmarks.capacity.result import Result
from benchmarks.capacity.site import UNLIMITED
from tallygate.budget.tables import holds

SECONDS = 40
TENANTS, USERS, PROMPT_BYTES = 4, 1200, 1_000_000
MAX_MS = 3000
MAX_PROBE_MS = 1000
MAX_MEGABYTES = 2048
MAX_LATE_GROWTH = 1.25


async def run(site, seconds):
    keys = [site.tenant(requests_per_minute=UNLIMITED).key for _ in range(TENANTS)]
    usual = Crowd(keys, 20, {"chat": 1}, 2)
    before = await usual.visit(site)
    samples, calls, probes = await site.watch(
        Crowd(keys, USERS, {"chat": 1}, seconds, size=PROMPT_BYTES),
        replace(usual, users=2, jobs={"probe": 1}, seconds=seconds, pause=0.1),
    )
    after = await usual.visit(site)
    # A worker takes the first seconds for a burst, and queues them.
    middle = min(call.began for call in calls) + seconds / 2
    late = [call for call in calls if call.began > middle]
    shed, megabytes = [call for call in late if call.is_shed], max(sample.megabytes for sample in samples)
    early_megabytes = max(sample.megabytes for sample in samples if sample.time < middle)
    times = {
        "Served in the second half": served(late),
        "Shed in the second half": shed,
        "All, from the start": calls,
        "/healthz": probes,
        "Before": before,
        "Right after": after,
    }
    result = Result(
        {
            f"{name}: calls, p50 and p99 in ms": [
                len(some),
                milliseconds(some, 0.5),
                milliseconds(some, 0.99),
            ]
            for name, some in times.items()
        }
        | {
            "Memory before, at most and after, MB": [samples[0].megabytes, megabytes, site.sample().megabytes]
        },
        {
            "some are shed, and some served": bool(shed and served(late)),
            f"the p99 of a refusal is under {MAX_MS} ms": milliseconds(shed, 0.99) < MAX_MS,
            f"the p99 of a served call is under {MAX_MS} ms": milliseconds(served(late), 0.99) < MAX_MS,
            f"the p99 of /healthz is under {MAX_PROBE_MS} ms": milliseconds(probes, 0.99) < MAX_PROBE_MS,
            f"memory stays under {MAX_MEGABYTES} MB": megabytes < MAX_MEGABYTES,
            "memory levels off in the first half": megabytes <= MAX_LATE_GROWTH * early_megabytes,
            "latency is back at once": milliseconds(after, 0.99) < 1.5 * milliseconds(before, 0.99),
            "no hold is left": not site.count(holds),
        },
    )
    others = [call for call in calls if not call.is_shed]
    result.expect_none("each failure is a 429 or 503 with Retry-After", faults(others))
    result.expect_none("probes, and the calls before and after, all succeed", faults(probes + before + after))
    return result

"""2,000 streams of one tenant, opened at the same moment and all open at once."""

from benchmarks.capacity.crowds import Crowd, faults, milliseconds
from benchmarks.capacity.result import Result
from benchmarks.processes import ProcessTree
from tallygate.budget.tables import holds, usage

SECONDS = 20
STREAMS = 2000
GAP_MS = 250


async def run(site, seconds):
    keys = [site.tenant().key]
    await Crowd(keys, 1, {"stream": 1}, 0).visit(site)
    idle, cpu = site.sample(), ProcessTree(site.worker.pid).cpu_seconds
    crowd = Crowd(keys, STREAMS, {"stream": 1}, 0, chunks=seconds * 1000 // GAP_MS, gap_ms=GAP_MS)
    cpu_before = cpu()
    samples, calls = await site.watch(crowd)
    at_once = max(sample.holds for sample in samples)
    megabytes, handles = max(s.megabytes for s in samples), max(s.handles for s in samples)
    exact = site.count(usage, usage.c.output_tokens == crowd.chunks, ~usage.c.estimated)
    result = Result(
        {
            "Streams open at once": at_once,
            "Chunks in each, and ms between them": [crowd.chunks, GAP_MS],
            "Memory idle and at most, MB": [idle.megabytes, megabytes],
            "Memory for a stream, KB": round((megabytes - idle.megabytes) * 1024 / STREAMS),
            "File handles for a stream": round((handles - idle.handles) / STREAMS, 2),
            "CPU for a chunk, with its share of the call, µs": round(
                (cpu() - cpu_before) * 1e6 / STREAMS / crowd.chunks
            ),
            "Added to a stream, p50 and p99, ms": [
                round(milliseconds(calls, p) - seconds * 1000) for p in (0.5, 0.99)
            ],
        },
        {
            f"{STREAMS:,} were open at once": at_once == len(calls) == STREAMS,
            "each is settled with the provider's own count": exact >= STREAMS and not site.count(holds),
        },
    )
    result.expect_none("each arrived whole", faults(calls))
    return result

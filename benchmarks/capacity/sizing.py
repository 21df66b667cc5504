"""What one call costs the worker and the database. Calls share commits, so a busy worker's cost less."""

from benchmarks.capacity.crowds import Crowd, faults
from benchmarks.capacity.result import Result
from benchmarks.capacity.site import UNLIMITED
from benchmarks.processes import ProcessTree

#: Of each of the five phases.
SECONDS = 10
#: The job, the tenants, the users and their pause.
PHASES = {
    "Chat, light load": ("chat", 1, 10, 0.1),
    "Chat, full load": ("chat", 1, 64, 0),
    "Chat, full load from 32 tenants": ("chat", 32, 64, 0),
    "Tool read, full load": ("read", 1, 64, 0),
    "Guarded write, full load": ("write", 1, 64, 0),
}


async def run(site, seconds):
    most = max(tenants for _, tenants, _, _ in PHASES.values())
    keys = [site.tenant(requests_per_minute=UNLIMITED).key for _ in range(most)]
    await Crowd(keys, most, {"chat": 1, "read": 1, "write": 1}, 1, gap_ms=0).visit(site)
    # The first scrape loads the control API.
    site.commits()
    meters = {
        "worker CPU, µs": lambda: ProcessTree(site.worker.pid).cpu_seconds() * 1e6,
        "commits": site.commits,
    }
    if site.postgres:
        meters["PostgreSQL CPU, µs"] = lambda: site.postgres.cpu_seconds() * 1e6
    result, failed = Result(), []
    for phase, (job, tenants, users, pause) in PHASES.items():
        # The size is read outside the other meters, since a vacuum comes with it.
        stored, before = site.stored_bytes(), {name: read() for name, read in meters.items()}
        calls = await Crowd(keys[:tenants], users, {job: 1}, seconds, pause, gap_ms=0).visit(site)
        each = {name: (read() - before[name]) / len(calls) for name, read in meters.items()}
        each["bytes stored"] = (site.stored_bytes() - stored) / len(calls)
        result.figures[f"{phase}: calls a second, as driven"] = round(len(calls) / seconds)
        result.figures[f"{phase}: calls for a second of worker CPU"] = round(1e6 / each["worker CPU, µs"])
        result.figures |= {f"{phase}: {name} a call": round(value, 2) for name, value in each.items()}
        failed += faults(calls)
    if site.postgres:
        port = site.gateway.installation.database.engine.url.port
        result.figures["The worker's connections to PostgreSQL"] = sum(
            bool(link.raddr) and link.raddr.port == port for link in site.worker.net_connections()
        )
    result.expect_none("every call succeeds", failed)
    return result

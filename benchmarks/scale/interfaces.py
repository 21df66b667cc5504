"""The API, the console and the commands, for the tenant with the long history and for the operator."""

import statistics
from collections.abc import Iterable
from functools import partial
from itertools import islice

from benchmarks.console import time_pages
from benchmarks.gateways.tallygate import TENANT
from benchmarks.processes import ProcessTree
from benchmarks.scale import payloads
from benchmarks.scale.meter import Cost, Meter, heading, show
from benchmarks.scale.seeding import Seeded
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE, SYSTEM, Scope
from tallygate.identity import tenants
from tallygate.store import let_workers_catch_up
from tallygate.testing.cases import filled
from tests.isolation.cases import every_case
from tests.isolation.gate import Case, Gate
from tests.isolation.world import World
from tests.support.admin import Api
from tests.support.gateway import Gateway, bearer

ROUTES = (
    *("/usage", "/usage/calls", "/usage/calls?run={run}", "/usage/calls.csv?since={hour}"),
    *(f"/usage/breakdown?by={by}&since=2020-01-01T00:00:00Z" for by in ("route", "agent", "user", "run")),
    *("/usage/breakdown?since={week}", "/runs", "/runs/{run}", "/runs/{run}/labels"),
    *("/audit/export?limit=1000", "/audit/export?run={run}", "/audit/runs/{run}", "/policy/suggestions"),
    *("/keys", "/servers", "/registry", "/approvals", "/operations", "/alerts", "/switches", "/observe"),
)
OPERATORS_ROUTES = ("/tenants", "/metrics", "/incidents/{incident}/tenants?own=true")
#: Every tenant has used this route. The window covers a home that was seeded long ago.
INCIDENT = {"title": "A bad model", "subject": {"artifact": "route/gpt-5", "since": "2020-01-01T00:00:00Z"}}
COMMANDS = (
    *("tenant list", "key list {tenant}", "usage {tenant}", "usage {tenant} --calls"),
    *("usage {tenant} --by route", "run list --tenant {tenant}", "audit explain {run}"),
    *("server list", "skill list", "remote list", "registry list", "approval list", "observe status"),
    *("alerts", "switches", "policy suggest {tenant}", "audit checkpoint {tenant}", "doctor"),
    "erase {tenant} --user user-7 --yes",
)
#: It sends every event of every tenant, so only its start is timed.
WHOLE_RECORD, STREAMED = "/audit/stream/all", 50_000
#: A first call may load code, so one that takes more CPU than this is made again.
SUSPECT_MS = 20
SLOWEST_SHOWN = 12


def measure(world: World, seeded: Seeded, parts: Iterable[str]) -> None:
    installation, server = world.gateway.installation, ProcessTree(world.gateway.process.pid)
    # This gateway's config file does not declare it.
    with installation.database.transaction(TENANT) as tx:
        tenants.save(tx, installation.vault, COMMAND_LINE, TenantSettings())
    let_workers_catch_up()
    for part in parts:
        PARTS[part](world, seeded, Meter(server))
    print(f"\nafter all of this: {server.resident_bytes() / 1e6:.0f} MB resident")


def _history(world: World, seeded: Seeded, meter: Meter) -> None:
    heading("Reads of the long history, and of all tenants")
    gateway, now = world.gateway, clock.now()
    values = {"run": seeded.run, "hour": clock.iso(now - clock.HOUR), "week": clock.iso(now - 7 * clock.DAY)}
    values["incident"] = Api(gateway, gateway.key(TENANT, Scope.ADMIN)).ok("POST", "/incidents", INCIDENT)[
        "id"
    ]
    for tenant, scopes, routes in ((TENANT, Scope, ROUTES), (SYSTEM, [Scope.ADMIN], OPERATORS_ROUTES)):
        api = Api(gateway, gateway.key(tenant, *scopes))
        # The first request builds the API.
        _get(api, routes[0])
        for route in routes:
            meter.time(f"GET {route}", partial(_get, api, route.format(**values)))
    meter.time(f"POST {WHOLE_RECORD}, {STREAMED:,} events", partial(_stream, gateway))


def _stream(gateway: Gateway) -> None:
    headers = bearer(gateway.key(SYSTEM, Scope.AUDIT))
    with gateway.http.stream("POST", WHOLE_RECORD, params={"seconds": 0}, headers=headers) as response:
        list(islice(response.raise_for_status().iter_lines(), STREAMED))


def _get(api: Api, path: str) -> None:
    api.send("GET", path).raise_for_status()


def _pages(world: World, seeded: Seeded, _meter: Meter) -> None:
    print("\nThe console, by the clock")
    time_pages(world.gateway, TENANT, seeded.run, 2)


def _commands(world: World, seeded: Seeded, meter: Meter) -> None:
    heading("Commands")
    for command in COMMANDS:
        words = command.format(tenant=TENANT, run=seeded.run).split()
        show(f"tallygate {command}", meter.once(partial(_command, world.gateway, words)))


def _command(gateway: Gateway, words: list[str]) -> None:
    """Any complaint of `doctor` about this machine is no fault of the run."""
    done = gateway.run(*words)
    assert done.returncode == 0 or words == ["doctor"], done.stderr


def _verify(world: World, seeded: Seeded, meter: Meter) -> None:
    cost = meter.once(partial(world.gateway.cli, "audit", "verify", TENANT))
    by_cpu, by_clock = (seeded.rows / 2 / ms * 1e3 for ms in cost)
    print(f"\ntallygate audit verify: {by_clock:,.0f} events a second, {by_cpu:,.0f} a second of CPU")


def _every_route(world: World, _seeded: Seeded, meter: Meter) -> None:
    """The isolation gate has a request for each, and fails if one is missing."""
    gate, costs = Gate(world), []
    for case in (case for case in every_case() if case.route != f"POST {WHOLE_RECORD}"):
        cost, refusal = _as_owner(gate, case, meter)
        if refusal:
            print(f"{case.route} was refused with {refusal}")
        elif cost.cpu_ms > SUSPECT_MS:
            again, refusal = _as_owner(gate, case, meter)
            # A case that makes something with a fixed name is served only once.
            cost = cost if refusal else min(cost, again)
        costs.append((cost, case.route))
    heading(f"Every route, for a new tenant: the slowest of {len(costs)} requests")
    for cost, route in sorted(costs, reverse=True)[:SLOWEST_SHOWN]:
        show(route, cost)
    show("the median", statistics.median_low(cost for cost, _ in costs))


def _as_owner(gate: Gate, case: Case, meter: Meter) -> tuple[Cost, int | None]:
    """With the status, if that is not what the case expects."""
    owner = gate.tenant()
    made = str(case.make(owner)) if case.make else ""
    key, request = gate.rightful_key(case, owner), filled(case.request_of(owner), made)
    statuses = []
    cost = meter.once(lambda: statuses.append(gate.send(case, case.method, key, request).status))
    return cost, None if statuses[0] in ([case.status] if case.status else range(400)) else statuses[0]


PARTS = {
    "history": _history,
    "console": _pages,
    "commands": _commands,
    "payloads": lambda world, _seeded, meter: payloads.measure(world, meter),
    "routes": _every_route,
    "verify": _verify,
}

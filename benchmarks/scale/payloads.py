"""Features that carry a caller's text, each with a small and a large one."""

import itertools
import random
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace

from benchmarks.scale.meter import Meter, heading
from benchmarks.text import passage
from tallygate import client
from tallygate.core.callers import Scope
from tests.a2a.team import Team
from tests.isolation.world import World
from tests.support.mcp_team import Wire, said

SIZES = (200, 100_000)
#: A note and a query cannot be longer.
SHORT_SIZES = (50, 1000)
_UNLIMITED = {"requests_per_minute": 10**6, "run_limits": {"repeats": None}}


def measure(world: World, meter: Meter) -> None:
    heading("Small and large inputs")
    gateway, chance, numbers = world.gateway, random.Random(11), itertools.count()
    settings = {"knowledge": {}, "memory": {}, "local_tools": {"echo": {"effect": "read"}}, **_UNLIMITED}
    team = Team(
        gateway, SimpleNamespace(settings={"url": world.agent_url, "unsigned": True}), tenant=settings
    )
    hub = Wire(gateway.http, "/mcp/memory", team.key, "stateless", {})
    gate = client.Tallygate(gateway.url, gateway.key(team.name, Scope.MCP, Scope.RUNS))

    @gate.tool
    def echo(text: str) -> str:
        return text

    def add_document(text: str) -> None:
        where = {"source": f"{next(numbers)}.md", "publish": "true"}
        team.admin.ok("POST", "/knowledge/documents", params=where, content=text)

    def each(name: str, work: Callable[[str], object], sizes: tuple[int, ...] = SIZES) -> None:
        for size in sizes:
            meter.time(f"{name}, {size:,} bytes", partial(_with_new_text, work, size, chance))

    each("A2A: a message", team.ann.task)
    each("A2A: a message within a run", team.in_run().task)
    each("HTTP: add a document", add_document)
    each(
        "HTTP: search", lambda text: team.admin.ok("POST", "/knowledge/search", {"query": text}), SHORT_SIZES
    )
    each("MCP: remember", lambda text: said(hub.call("remember", text=text)), SHORT_SIZES)
    each("MCP: recall", lambda text: said(hub.call("recall", query=text)), SHORT_SIZES)
    each("Python client: start a run", gate.start_run)
    with gate.using(gate.start_run("Where is order 7?")):
        each("Python client: a guarded function", echo)


def _with_new_text(work: Callable[[str], object], size: int, chance: random.Random) -> None:
    work(passage(size, chance))

"""No spoiled request breaks a route of the API, a door or the console."""

import pytest

from tests.a2a.team import Wire
from tests.fuzz import samples
from tests.fuzz.requests import Spoiler
from tests.fuzz.spoiling import EFFORT
from tests.isolation.cases import every_case
from tests.isolation.cases.a2a import an_approved_remote, asking
from tests.isolation.cases.hub import a_server_with_a_session, rpc, stateless
from tests.isolation.cases.memory import a_held_note
from tests.isolation.cases.servers import an_approved_server
from tests.isolation.gate import Case
from tests.support.offline import offline_with_postgres

pytestmark = [pytest.mark.long, pytest.mark.timeout(240 * EFFORT)]


def a_remote_with_a_task(owner):
    name = an_approved_remote(owner)
    owner.notes = samples.a2a(Wire(owner.gateway, owner.key, name).task("Hi")["id"])
    return name


def door_cases():
    for method in samples.a2a(""):
        yield Case(
            "POST /a2a/{agent}", "mcp", a_remote_with_a_task, lambda o, m=method: asking(m, **o.notes[m])
        )
    for tool, arguments in samples.BUILT_IN_CALLS.items():
        request = stateless("tools/call", name=tool, arguments=arguments)
        yield Case("POST /mcp", "mcp", a_held_note, request)
    yield Case("POST /actions", "mcp", request={"json": {"tool": "read", "arguments": {"path": "a"}}})
    for path, body in [
        ("chat/completions", samples.CHAT),
        ("chat/completions", samples.CHAT | {"model": "anthropic/m"}),
        ("messages", samples.MESSAGES),
        ("responses", samples.RESPONSES),
    ]:
        yield Case(f"POST /v1/{path}", "gateway", request={"json": body})
    for method, params in samples.MCP.items():
        yield Case("POST /mcp/{server}", "mcp", an_approved_server, stateless(method, **params))
        request = rpc(method, **params, _meta={"progressToken": 1, "tallygate/run": None})
        yield Case("POST /mcp/{server}", "mcp", a_server_with_a_session, lambda o, r=request: r | o.notes)


@pytest.mark.parametrize(
    ("cases", "count"),
    [
        pytest.param([case for case in every_case() if not case.console], 1, id="api"),
        pytest.param([case for case in every_case() if case.console], 1, id="console"),
        pytest.param(list(door_cases()), 10, id="doors"),
    ],
)
@offline_with_postgres
def test_spoiled_requests_break_nothing(new_world, database_kind, cases, count):
    """With the least effort, each database gets half of the cases."""
    cases = cases[database_kind == "sqlite" :: 2] if EFFORT == 1 else cases
    with new_world() as world:
        spoiler = Spoiler(world)
        for case in cases:
            spoiler.spoil(case, count * EFFORT)
        spoiler.assert_unbroken(at_least=len(cases) * count)

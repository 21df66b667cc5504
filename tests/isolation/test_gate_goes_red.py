"""The gate is worth having only if it fails when it should."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from fastapi import APIRouter
from starlette.responses import Response
from starlette.routing import Mount, Route

import tallygate
from tallygate.app.asgi import build
from tallygate.testing import check, gaps
from tests.isolation.cases import every_case
from tests.isolation.gate import Gate, routes_of
from tests.isolation.world import served_world

#: In a copy of the source: a file, a safeguard in it, and what takes its place.
SABOTAGE = [
    ("identity/keys.py", "keys.c.tenant == tenant, keys.c.id == key_id", "keys.c.id == key_id"),
    ("identity/keys.py", "keys.c.tenant == tenant, keys.c.id > after", "keys.c.id > after"),
    ("audit/chain.py", "own = events.c.tenant == tenant", "own = events.c.seq > 0"),
    ("api/alerts.py", "ADMIN_OR_OPERATOR)", "ADMIN_OR_OPERATOR._replace(scope=Scope.MCP))"),
    ("api/alerts.py", "import SYSTEM", "import SYSTEM, Scope"),
    ("api/endpoints.py", "Holder.OPERATOR", "Holder.EITHER"),
]


@pytest.fixture(scope="module")
def leaky(tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaky")
    source = shutil.copytree(Path(tallygate.__file__).parent, folder / "source" / "tallygate")
    for name, safeguard, without in SABOTAGE:
        text = (source / name).read_text()
        assert safeguard in text
        (source / name).write_text(text.replace(safeguard, without))
    with served_world(folder, env={"PYTHONPATH": str(source.parent)}) as world:
        yield world


@pytest.mark.parametrize(
    ("route", "finding"),
    [
        ("GET /keys/{key_id}", "a stranger can tell that the id exists"),
        ("POST /switches", "a stranger can tell that the id exists"),
        ("GET /keys", "a stranger is shown the owner's object"),
        ("GET /audit/export", "a stranger is shown the owner's object"),
        ("GET /alerts", "no scope is not refused"),
        ("PATCH /tenants/{name}", "the tenant's own key is not refused"),
    ],
)
def test_a_removed_safeguard_is_found(leaky, route, finding):
    with pytest.raises(AssertionError, match=finding):
        check(Gate(leaky), next(case for case in every_case() if case.route == route))


def test_an_uncovered_route_is_found(leaky):
    _, app = build(leaky.gateway.installation, leaky.gateway.url)
    before = set(gaps(routes_of(app), every_case(), {}))

    hidden = APIRouter(prefix="/debug", include_in_schema=False)
    hidden.add_api_route("/dump", lambda: None)
    app.app.default.built().include_router(hidden)
    app.app.default.built().add_api_route("/keys", lambda: None, methods=["PUT"])
    app.app.routes += [Route("/side", Response(), methods=["POST"]), Mount("/files", Response())]

    found = set(gaps(routes_of(app), every_case(), {})) - before
    assert found >= {
        f"no case for {route}" for route in ("GET /debug/dump", "PUT /keys", "POST /side", "GET /files")
    }


def test_an_untried_query_parameter_is_found(leaky):
    cases = [replace(case, request={}) if case.route == "GET /usage/calls" else case for case in every_case()]
    assert "no case for ?run of GET /usage/calls" in gaps(Gate(leaky).routes(), cases, {})

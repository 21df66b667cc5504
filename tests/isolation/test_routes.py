import pytest

from tests.isolation.cases import every_case
from tests.isolation.gate import Gate
from tests.isolation.world import served_world


@pytest.fixture(scope="module")
def world(tmp_path_factory, new_database):
    with served_world(tmp_path_factory.mktemp("isolation"), database_url=new_database()) as world:
        yield world


def test_openapi_gives_the_scope_that_each_route_enforces(world):
    scopes = {case.route.replace(":path}", "}"): case.scope for case in every_case()}
    for path, operations in world.gateway.http.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            scope = scopes[f"{method.upper()} {path}"]
            assert operation.get("security") == (scope and [{"key": [scope]}]), path


@pytest.mark.isolation_gate(every_case())
def test_only_the_owner_gets_through(world, isolation_gate):
    isolation_gate(Gate(world))

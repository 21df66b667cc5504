import pytest

from tests.support.gateway import Gateway
from tests.support.mcp_team import ERAS, McpTeam


@pytest.fixture(scope="package")
def gateway(tmp_path_factory, upstream):
    env = {"GATEWAY_ONLY_SECRET": "not-for-servers"}
    with Gateway(tmp_path_factory.mktemp("hub"), upstream.config(), env=env) as served:
        yield served.start()
    assert "Traceback" not in served.log()


@pytest.fixture
def serve(gateway, host):
    """Gives a new tenant that has `server`, reviewed, as `app`."""
    return lambda server, **settings: McpTeam(gateway, {"app": {"url": host.add(server), **settings}})


@pytest.fixture(params=ERAS, ids=lambda era: f"{era}_client")
def era(request):
    return request.param


@pytest.fixture(params=[True, False], ids=["stateless_server", "session_server"])
def stateless(request):
    return request.param

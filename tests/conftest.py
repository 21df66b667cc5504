import pytest
from hypothesis import settings

from tallygate.core.garbage import collect_seldom
from tests.registry.upstream import Upstreams
from tests.support import schedule
from tests.support.gateway import Gateway
from tests.support.loopback import serving
from tests.support.mcp_http import hosting
from tests.support.postgres import Postgres
from tests.support.provider import provider

# An installed package has it as an entry point, under the same name.
pytest_plugins = ["tallygate.testing.plugin"]

collect_seldom()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "slow: takes five seconds or more, and shares no gateway: started early"
    )
    config.addinivalue_line("markers", "long: left out of the quick suite; run with `scripts/test -m long`")


def pytest_itemcollected(item):
    """Of a test's runs on the two databases, only SQLite's is in the quick suite."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if "postgresql" in (parameters.get("database_kind"), parameters.get("gateway")):
        item.add_marker(pytest.mark.long)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    schedule.arrange(items)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database_kind(request):
    """A module in which the database makes no difference overrides this."""
    return request.param


@pytest.fixture(scope="module")
def new_database(request, database_kind):
    """Runs a test on both databases. Each call gives a `database_url` for a `Gateway`."""
    if database_kind == "sqlite":
        return lambda: None
    return request.getfixturevalue("postgres").new_database


@pytest.fixture(scope="session")
def host():
    """Serves scripted MCP servers."""
    with hosting() as served:
        yield served


@pytest.fixture(scope="module")
def upstreams():
    """Serves simpler MCP servers than `host` does, which are given as definitions and not as code."""
    scripted = Upstreams()
    with serving(scripted.app) as scripted.url:
        yield scripted


@pytest.fixture(scope="session")
def upstream():
    """A scripted model provider. Other tests use it too, so change its `respond` only by `monkeypatch`."""
    with provider() as scripted:
        yield scripted


@pytest.fixture(scope="session")
def _shared_gateways():
    return {}


@pytest.fixture(scope="module")
def shared_gateway(request, _shared_gateways, tmp_path_factory, database_kind, new_database, upstream):
    """Two workers on each database, with `upstream`'s routes, for tests that keep to tenants of their own."""
    if database_kind not in _shared_gateways:
        folder = tmp_path_factory.mktemp("shared")
        gateway = _shared_gateways[database_kind] = Gateway(
            folder, upstream.config(), database_url=new_database()
        )
        # Finalizers run last in, first out, so the gateway stops before its database does.
        request.session.addfinalizer(gateway.close)
        gateway.start(workers=2)
    gateway = _shared_gateways[database_kind]
    earlier = gateway.log()
    yield gateway
    assert "Traceback" not in gateway.log().removeprefix(earlier)


@pytest.fixture(scope="module")
def gateway(shared_gateway):
    """An area or a module that needs a config of its own overrides this."""
    return shared_gateway

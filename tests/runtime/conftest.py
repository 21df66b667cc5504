import pytest

from tests.runtime.shop import Shop
from tests.support.gateway import Gateway
from tests.support.mcp_http import hosting
from tests.support.provider import provider


@pytest.fixture(scope="package")
def host():
    with hosting() as served:
        yield served


@pytest.fixture(scope="package")
def models():
    with provider() as scripted:
        yield scripted


@pytest.fixture(scope="package")
def gateway(tmp_path_factory, models):
    with Gateway(tmp_path_factory.mktemp("runtime"), models.config()) as served:
        yield served.start()
    assert "Traceback" not in served.log()


@pytest.fixture
def shop(gateway, host, models):
    return lambda *turns, **options: Shop(gateway, host, models, turns, **options)

import pytest

from tests.runtime.shop import Shop
from tests.support.gateway import Gateway


@pytest.fixture(scope="package")
def gateway(tmp_path_factory, upstream):
    with Gateway(tmp_path_factory.mktemp("runtime"), upstream.config()) as served:
        yield served.start()
    assert "Traceback" not in served.log()


@pytest.fixture
def shop(gateway, host, upstream):
    return lambda *turns, **options: Shop(gateway, host, upstream, turns, **options)

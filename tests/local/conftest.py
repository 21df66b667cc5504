import pytest

from tests.local.shop import Shop
from tests.support.gateway import Gateway


@pytest.fixture(scope="package")
def gateway(tmp_path_factory, upstream):
    with Gateway(tmp_path_factory.mktemp("local"), upstream.config()) as served:
        yield served.start()


@pytest.fixture
def shop(gateway, upstream):
    return Shop(gateway, upstream)

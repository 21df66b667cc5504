import pytest

from tests.incident.shop import Shop


@pytest.fixture
def shop(shared_gateway, host):
    return Shop(shared_gateway, host, knowledge={}, memory={})

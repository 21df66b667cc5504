import pytest


@pytest.fixture(scope="module")
def gateway(shared_gateway):
    return shared_gateway

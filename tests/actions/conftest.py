from functools import partial

import pytest

from tests.actions.bank import Bank


@pytest.fixture(scope="module")
def gateway(shared_gateway):
    return shared_gateway


@pytest.fixture
def bank(gateway, host):
    return partial(Bank, gateway, host)

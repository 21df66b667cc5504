from functools import partial

import pytest

from tests.actions.bank import Bank


@pytest.fixture
def bank(gateway, host):
    return partial(Bank, gateway, host)

from functools import partial

import pytest

from tests.actions.bank import Bank
from tests.support.gateway import Gateway
from tests.support.mcp_http import hosting


@pytest.fixture(scope="package")
def host():
    with hosting() as served:
        yield served


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database):
    with Gateway(tmp_path_factory.mktemp("actions"), database_url=new_database()) as served:
        yield served.start(workers=2)
    assert "Traceback" not in served.log()


@pytest.fixture
def bank(gateway, host):
    return partial(Bank, gateway, host)

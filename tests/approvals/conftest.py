import pytest

from tests.approvals.asking import Agent
from tests.support.gateway import Gateway


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database):
    with Gateway(tmp_path_factory.mktemp("approvals"), {}, database_url=new_database()) as served:
        yield served.start(workers=2)


@pytest.fixture
def new_agent(gateway):
    """Takes the settings of a new tenant's `approvals` section."""
    return lambda **approvals: Agent(
        gateway, gateway.tenant(approvals=approvals, allow_networks=["127.0.0.1/32"])
    )


@pytest.fixture
def agent(new_agent):
    return new_agent()

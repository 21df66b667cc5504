import pytest

from tests.approvals.asking import Agent


@pytest.fixture
def new_agent(gateway):
    """Takes the settings of a new tenant's `approvals` section."""
    return lambda **approvals: Agent(
        gateway, gateway.tenant(approvals=approvals, allow_networks=["127.0.0.1/32"])
    )


@pytest.fixture
def agent(new_agent):
    return new_agent()

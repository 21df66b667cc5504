from functools import partial

import pytest

from tests.memory.team import MemoryTeam
from tests.support.gateway import Gateway
from tests.support.mcp_http import hosting
from tests.support.provider import provider


@pytest.fixture(scope="package")
def models():
    with provider() as scripted:
        yield scripted


@pytest.fixture(scope="package", params=["sqlite", "postgresql"])
def gateway(request, tmp_path_factory, models):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    with Gateway(tmp_path_factory.mktemp("memory"), models.config(), database_url=url) as served:
        yield served.start()
    assert "Traceback" not in served.log()


@pytest.fixture(scope="package")
def host():
    with hosting() as served:
        yield served


@pytest.fixture
def new_team(gateway):
    return partial(MemoryTeam, gateway)

from functools import partial

import pytest

from tests.memory.team import MemoryTeam
from tests.support.gateway import Gateway


@pytest.fixture(scope="package", params=["sqlite", "postgresql"])
def gateway(request, tmp_path_factory, upstream):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    with Gateway(tmp_path_factory.mktemp("memory"), upstream.config(), database_url=url) as served:
        yield served.start()
    assert "Traceback" not in served.log()


@pytest.fixture
def new_team(gateway):
    return partial(MemoryTeam, gateway)

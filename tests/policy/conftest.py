import pytest

from tests.support.gateway import Gateway
from tests.support.provider import provider


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database):
    with (
        provider() as model,
        Gateway(tmp_path_factory.mktemp("policy"), model.config(), database_url=new_database()) as served,
    ):
        yield served.start()
    assert "Traceback" not in served.log()

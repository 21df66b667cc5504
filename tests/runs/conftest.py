import pytest

from tests.support.gateway import Gateway
from tests.support.provider import provider


@pytest.fixture(scope="package")
def models():
    with provider() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database, models):
    with Gateway(tmp_path_factory.mktemp("runs"), models.config(), database_url=new_database()) as served:
        yield served.start()

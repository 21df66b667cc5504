import pytest

from tests.knowledge.library import Library
from tests.support.gateway import Gateway
from tests.support.provider import provider


@pytest.fixture(scope="module")
def models():
    with provider() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database, models):
    with Gateway(
        tmp_path_factory.mktemp("knowledge"), models.config(), database_url=new_database()
    ) as served:
        yield served.start()


@pytest.fixture
def library(gateway):
    return Library(gateway)

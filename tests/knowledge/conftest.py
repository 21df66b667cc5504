import pytest

from tests.knowledge.library import Library
from tests.support.gateway import Gateway


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database):
    with Gateway(tmp_path_factory.mktemp("knowledge"), database_url=new_database()) as served:
        yield served.start()


@pytest.fixture
def library(gateway):
    return Library(gateway)

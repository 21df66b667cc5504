import pytest

from tests.isolation.world import served_world


@pytest.fixture
def new_world(tmp_path, new_database):
    """Bad input holds addresses, so the gateway is started only inside an offline test."""
    return lambda: served_world(tmp_path, database_url=new_database())

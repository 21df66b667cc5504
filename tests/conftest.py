import pytest
from hypothesis import settings

from tests.support.postgres import Postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def new_database(request):
    """Runs a test on both databases. Each call gives a `database_url` for a `Gateway`."""
    if request.param == "sqlite":
        return lambda: None
    return request.getfixturevalue("postgres").new_database

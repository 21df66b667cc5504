import pytest

from tests.support import needs


@pytest.fixture(autouse=True)
def _bubblewrap():
    needs.program("bwrap")


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"

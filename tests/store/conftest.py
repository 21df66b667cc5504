import pytest

from tallygate.app.installation import Installation
from tallygate.store import Home


@pytest.fixture
def installation(tmp_path, new_database):
    opened = Installation(Home(tmp_path), new_database() or f"sqlite:///{tmp_path}/test.db")
    yield opened
    opened.database.close()

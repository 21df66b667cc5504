import pytest

from tests.replicas.cluster import with_roles
from tests.support.gateway import Gateway


@pytest.fixture
def urls(request, database_kind, tmp_path):
    """A new database's URL for each duty. SQLite has one for all."""
    if database_kind == "sqlite":
        return dict.fromkeys(("owner", "app", "retention"), f"sqlite:///{tmp_path}/gateway.db")
    return with_roles(request.getfixturevalue("postgres"), tmp_path)


@pytest.fixture
def gateway(tmp_path, upstream, urls):
    """Not started."""
    with Gateway(tmp_path, upstream.config(), database_url=urls["app"]) as made:
        yield made

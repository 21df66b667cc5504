import pytest

from tallygate.core.callers import SYSTEM
from tests.support.admin import Api
from tests.support.gateway import Gateway

CONFIG = {
    "providers": {"main": {"api": "openai", "base_url": "http://127.0.0.1:1/v1"}},
    "models": {"fast": {"provider": "main", "price": {"input": 1, "output": 1}}},
    "tenants": {"declared": {"servers": {"files": {"command": "true"}}}},
}


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def gateway(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    with Gateway(tmp_path_factory.mktemp("api"), CONFIG, database_url=url) as gateway:
        yield gateway.start()


@pytest.fixture
def tenant(gateway):
    return gateway.tenant()


@pytest.fixture
def admin(gateway, tenant):
    return Api(gateway, gateway.key(tenant, "admin", "audit", "gateway"))


@pytest.fixture
def operator(gateway):
    return Api(gateway, gateway.key(SYSTEM, "admin", "audit"))

import pytest

from tests.registry.upstream import Upstreams
from tests.support.loopback import serving


@pytest.fixture(scope="module")
def upstreams():
    scripted = Upstreams()
    with serving(scripted.app) as scripted.url:
        yield scripted

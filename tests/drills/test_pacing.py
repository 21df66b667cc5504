import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tallygate.doors import pacing
from tests.incident.shop import Shop
from tests.support.gateway import Gateway
from tests.support.mcp_team import refused

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def one_worker(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("paced"), {}) as gateway:
        yield gateway.start()


def denied_call(shop):
    hub = shop.wire("/mcp/bank")
    return lambda _: refused(hub.call("missing"))[0] == "denied"


def unknown_key(shop):
    hub = shop.wire("/mcp/bank", key="ak_unknown")
    return lambda _: hub.post("tools/list").status_code == 401


@pytest.mark.parametrize("flood", [denied_call, unknown_key])
def test_a_flood_of_refusals_at_the_hub_is_paced(one_worker, host, flood):
    is_refused, began = flood(Shop(one_worker, host)), time.monotonic()
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(is_refused, range(pacing.BURST + 2 * pacing.PER_SECOND)))
    assert time.monotonic() - began > 1.9

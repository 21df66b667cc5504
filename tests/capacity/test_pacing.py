"""A flood of refusals is slowed down."""

import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from tallygate.core.errors import OverLimit
from tallygate.doors import pacing
from tests.incident.shop import Shop
from tests.support.gateway import Gateway, bearer
from tests.support.mcp_team import refused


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


def missing_scope(shop):
    agent = bearer(shop.gateway.key(shop.gateway.tenant()))
    return lambda _: shop.gateway.http.get("/keys", headers=agent).status_code == 403


@pytest.mark.long
@pytest.mark.parametrize("flood", [denied_call, unknown_key, missing_scope])
def test_a_flood_of_refusals_is_paced(one_worker, host, flood):
    is_refused, began = flood(Shop(one_worker, host)), time.monotonic()
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(is_refused, range(pacing.BURST + 2 * pacing.PER_SECOND)))
    assert time.monotonic() - began > 1.9


@pytest.mark.anyio
async def test_only_a_flood_of_refusals_is_slowed_and_only_for_its_tenant(monkeypatch):
    delays, pacer = [], pacing.Pacer()

    async def sleep(seconds):
        delays.append(seconds)

    with monkeypatch.context() as patch:
        patch.setattr(pacing.time, "monotonic", lambda: 1000.0)
        patch.setattr(pacing.asyncio, "sleep", sleep)
        for tenant in ["flooded"] * (pacing.BURST + 500) + ["other"] * (pacing.BURST - 1):
            await pacer.wait(tenant)
    assert len(delays) in (500, 501) and max(delays) <= pacing.MAX_DELAY_SECONDS + 1e-9
    assert delays[:99] == sorted(delays[:99]) and min(delays[99:]) >= 0.5 and len(set(delays[101:])) > 300


@pytest.mark.anyio
async def test_a_paced_refusal_frees_its_request_without_the_collector():
    def refuse(request):
        refusal = OverLimit("too many", retry_after=1)
        raise refusal

    request = set()
    alive = weakref.ref(request)
    gc.disable()
    try:
        refuse(request)
    except OverLimit as refusal:
        del request
        await pacing.Pacer().wait("acme", refusal)
        assert alive() is None
    finally:
        gc.enable()

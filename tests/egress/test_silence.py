import asyncio
import gc
import weakref

import pytest
from aiohttp import web

from tallygate.core.errors import UpstreamFailed, UpstreamTimeout
from tallygate.egress import ANYWHERE, Egress
from tests.support.loopback import handling

pytestmark = [pytest.mark.anyio, pytest.mark.long]

TIMEOUT = 1


async def drip_then_hang(request):
    """Sends a chunk every twentieth of the timeout, `chunks` times, and never ends."""
    response = web.StreamResponse()
    await response.prepare(request)
    for _ in range(int(request.query["chunks"])):
        await asyncio.sleep(TIMEOUT / 20)
        await response.write(b".")
    await asyncio.Event().wait()


@pytest.fixture(scope="module")
def url():
    with handling(drip_then_hang) as url:
        yield url


@pytest.fixture
async def opened(url):
    egress = Egress()
    yield lambda n: egress.request("GET", f"{url}/?chunks={n}", reach=ANYWHERE, headers={}, timeout=TIMEOUT)
    await egress.close()


@pytest.mark.parametrize(("chunks", "pause"), [(0, 0), (30, 0), (3, 1.5 * TIMEOUT)])
async def test_only_the_upstreams_silence_ends_a_stream_however_long_it_or_its_reader_takes(
    opened, chunks, pause
):
    with await opened(chunks) as reply:
        await asyncio.sleep(pause)
        received = b""
        while len(received) < chunks:
            received += await reply.chunk()
        with pytest.raises(UpstreamTimeout):
            await reply.chunk()


async def test_a_reply_that_is_closed_under_its_reader_is_not_kept_alive(opened):
    async def cut():
        reply = await opened(0)
        asyncio.get_running_loop().call_soon(reply.close)
        with pytest.raises(UpstreamFailed):
            await reply.chunk()
        return weakref.ref(reply._response)

    kept = await asyncio.create_task(cut())
    await asyncio.sleep(0.05)
    gc.collect()
    assert kept() is None

"""What one tenant can have under way in a worker."""

import asyncio
from types import SimpleNamespace

import pytest

from tallygate.api import rechecks
from tallygate.api.endpoints import Call
from tallygate.api.queues import Queues
from tallygate.api.streams import OpenStreams
from tallygate.core.callers import operator

pytestmark = pytest.mark.anyio


async def test_streams_that_were_let_in_together_still_stop_at_the_limit():
    async def chunks():
        yield b"a"
        yield b"b"

    streams = OpenStreams(2, "audit")
    opened = [streams.counted(tenant, chunks()) for tenant in ("acme", "acme", "acme", "other")]
    assert [await anext(one, None) for one in opened] == [b"a", b"a", None, b"a"]
    for one in opened:
        await one.aclose()
    assert await anext(streams.counted("acme", chunks())) == b"a"


async def test_a_tenants_cases_are_played_one_at_a_time_and_hold_up_no_other_tenant():
    playing, done = [], asyncio.Event()

    async def play_cases(_actor, artifact, _number):
        playing.append(artifact.tenant)
        await done.wait()

    async def read(_query):
        return None

    site = SimpleNamespace(
        database=SimpleNamespace(read=read), rechecks=Queues("checks"), play_cases=play_cases
    )
    trial = rechecks.Trial(kind="skill", name="notes")
    calls = [Call(site, operator(tenant)) for tenant in ("acme", "acme", "other")]
    all_of_them = asyncio.gather(*(rechecks.play_cases.run(call, trial) for call in calls))
    await asyncio.sleep(0)
    assert playing == ["acme", "other"]
    done.set()
    await all_of_them
    assert playing == ["acme", "other", "acme"]

import asyncio
import gc
import weakref
from functools import partial

import pytest

from tallygate import audit
from tallygate.core.callers import GATEWAY, SYSTEM
from tallygate.core.errors import Unavailable
from tallygate.store import Writer, writer

pytestmark = pytest.mark.anyio


def note(tx, number):
    audit.record(tx, GATEWAY, "note", detail={"number": number})
    if number == 13:
        raise ValueError("unlucky")
    return number


async def test_a_bad_item_fails_alone_and_leaves_nothing(installation):
    async with Writer(installation.database) as batching:
        work = [batching.submit(SYSTEM, partial(note, number=number)) for number in range(600)]
        results = await asyncio.gather(*work, return_exceptions=True)
    assert isinstance(results.pop(13), ValueError)
    assert results == [number for number in range(600) if number != 13]
    with installation.database.connect() as connection:
        verdict = audit.verify_store(connection, SYSTEM)
    assert (verdict.ok, verdict.events) == (True, 1 + 599)


def test_a_commit_leaves_nothing_for_the_cycle_collector(installation):
    gc.disable()
    try:
        with installation.database.transaction(SYSTEM) as tx:
            note(tx, 1)
        alive, tx = weakref.ref(tx), None
        assert alive() is None
    finally:
        gc.enable()


async def test_a_full_queue_refuses_its_own_tenant_only(installation, monkeypatch):
    monkeypatch.setattr(writer, "MAX_QUEUED_PER_TENANT", 1000)
    order = []
    async with Writer(installation.database) as batching:
        flood = [batching.submit("loud", lambda tx: order.append(tx.tenant)) for _ in range(1000)]
        with pytest.raises(Unavailable, match="too many"):
            batching.submit("loud", lambda tx: None)
        await asyncio.gather(batching.submit("quiet", lambda tx: order.append(tx.tenant)), *flood)
    assert order.index("quiet") == writer.MAX_BATCH_PER_TENANT

import asyncio
import threading

import pytest

from tallygate.store.threads import THREADS, Threads


@pytest.mark.anyio
async def test_one_tenants_stuck_work_leaves_threads_for_another():
    threads, freed = Threads("test"), threading.Event()
    stuck = [asyncio.create_task(threads.run("a", lambda: freed.wait(20))) for _ in range(10 * THREADS)]
    await asyncio.sleep(0)
    async with asyncio.timeout(10):
        await threads.run("b", freed.set)
    assert all(await asyncio.gather(*stuck))
    threads.close()

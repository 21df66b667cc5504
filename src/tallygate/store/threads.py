"""Threads for the database's work, of which no one tenant gets all."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

THREADS, THREADS_PER_TENANT = 6, 4


class Threads:
    def __init__(self, name: str) -> None:
        self._pool = ThreadPoolExecutor(THREADS, name)
        #: Of the tenants that have work here now.
        self._shares = WeakValueDictionary[str, asyncio.Semaphore]()

    async def run(self, tenant: str, work: Callable[[], T]) -> T:
        """A tenant's backlog waits here and not in the pool's queue, where it would be ahead of others."""
        async with self._shares.setdefault(tenant, asyncio.Semaphore(THREADS_PER_TENANT)):
            return await asyncio.get_running_loop().run_in_executor(self._pool, copy_context().run, work)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

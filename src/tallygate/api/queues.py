"""Takes a tenant's heavy requests one at a time, so that those in line hold no memory and no thread."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tallygate.core.errors import OverLimit

#: Of one kind and one tenant, in each worker.
MAX_WAITING = 100


class Queues:
    def __init__(self, what: str) -> None:
        self._what = what
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._waiting: Counter[str] = Counter()

    @asynccontextmanager
    async def of(self, tenant: str) -> AsyncIterator[None]:
        if self._waiting[tenant] >= MAX_WAITING:
            raise OverLimit(f"{MAX_WAITING} {self._what} are waiting already", retry_after=5)
        self._waiting[tenant] += 1
        try:
            async with self._locks[tenant]:
                yield
        finally:
            self._waiting[tenant] -= 1

"""Takes a tenant's files one at a time, so that those in line hold no memory."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tallygate.core.errors import OverLimit

#: Of one tenant, in each worker.
MAX_WAITING_UPLOADS = 100


class Uploads:
    def __init__(self) -> None:
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._waiting: Counter[str] = Counter()

    @asynccontextmanager
    async def of(self, tenant: str) -> AsyncIterator[None]:
        if self._waiting[tenant] >= MAX_WAITING_UPLOADS:
            raise OverLimit(f"{MAX_WAITING_UPLOADS} files are waiting already", retry_after=5)
        self._waiting[tenant] += 1
        try:
            async with self._locks[tenant]:
                yield
        finally:
            self._waiting[tenant] -= 1

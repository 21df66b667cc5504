"""Commits that close something already begun, and so must be made however long an outage lasts."""

import asyncio
from collections.abc import Callable

from tallygate.core.errors import Unavailable
from tallygate.store.transaction import Transaction
from tallygate.store.writer import Writer

Work = Callable[[Transaction], object]


class AlreadyClosed(Exception):
    """Raised by work that finds it has been done. It rolls the work back, and is not a failure."""


class Owed:
    def __init__(self, writer: Writer) -> None:
        #: What this worker has begun, or may have, and not closed.
        self.open: set[str] = set()
        self._writer = writer
        self._waiting: dict[str, tuple[str, Work]] = {}

    async def close(self, name: str, tenant: str, work: Work) -> None:
        """After `Unavailable`, the work is tried again until it commits."""
        try:
            await self._writer.submit(tenant, work)
        except AlreadyClosed:
            pass
        except (Unavailable, asyncio.CancelledError):
            self.close_later(name, tenant, work)
            raise
        self.open.discard(name)

    def close_later(self, name: str, tenant: str, work: Work) -> None:
        self.open.add(name)
        self._waiting.setdefault(name, (tenant, work))

    async def retry(self) -> None:
        waiting, self._waiting = self._waiting, {}
        await asyncio.gather(
            *(self.close(name, *rest) for name, rest in waiting.items()), return_exceptions=True
        )

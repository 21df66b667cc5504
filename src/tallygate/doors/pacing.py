"""Slows a flood of refusals. A client that retries at once would take the worker from the others."""

import asyncio
import random
import time

from tallygate.core.errors import Refusal

#: For one tenant at admission or at one route: a worker answers so many at once, and then so many a second.
BURST = 100
PER_SECOND = 100
MAX_DELAY_SECONDS = 1


class Pacer:
    def __init__(self) -> None:
        #: By tenant, the time up to which its allowance is used.
        self._used_until: dict[str, float] = {}

    async def wait(self, tenant: str, refusal: Refusal | None = None) -> None:
        if refusal:
            if refusal.status >= 500:
                return
            # Its frames refer back to it, so a flood would pile up for a long pause of the collector.
            refusal.__traceback__ = None
        now = time.monotonic()
        turn = max(self._used_until.get(tenant, 0), now - BURST / PER_SECOND) + 1 / PER_SECOND
        if turn > now + MAX_DELAY_SECONDS:
            # With one delay for all, those who came together would come back together.
            await asyncio.sleep(MAX_DELAY_SECONDS * random.uniform(0.5, 1))  # noqa: S311
            return
        self._used_until[tenant] = turn
        if turn > now:
            await asyncio.sleep(turn - now)

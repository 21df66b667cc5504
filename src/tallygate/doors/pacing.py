"""Slows a flood of refusals. A client that retries at once would take the worker from the others."""

import asyncio
import time

from tallygate.core.errors import Refusal

#: For one tenant at one route of one worker: so many are answered at once, and then so many a second.
BURST = 100
PER_SECOND = 100
MAX_DELAY_SECONDS = 1


class Pacer:
    def __init__(self) -> None:
        #: By tenant, the time up to which its allowance is used.
        self._used_until: dict[str | None, float] = {}

    async def wait(self, tenant: str | None, refusal: Refusal | None = None) -> None:
        """Requests that were not admitted have no tenant, and share one allowance."""
        if refusal:
            # Its frames refer back to it, so a flood would pile up for a long pause of the collector.
            refusal.__traceback__ = None
        now = time.monotonic()
        turn = max(self._used_until.get(tenant, 0), now - BURST / PER_SECOND) + 1 / PER_SECOND
        turn = self._used_until[tenant] = min(turn, now + MAX_DELAY_SECONDS)
        if turn > now:
            await asyncio.sleep(turn - now)

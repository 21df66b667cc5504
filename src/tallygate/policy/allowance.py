"""Bounds the CPU that one tenant's checks take on a thread that all tenants wait for.

Cedar cannot be interrupted, so time is charged afterwards, and a tenant in debt is refused for a while.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tallygate.core.errors import OverLimit

#: The part of the thread's time that a tenant can take for long, and the seconds that it can take at once.
SHARE = 0.25
BURST_SECONDS = 1.0


class Allowance:
    """One worker's own, since so is the thread that it guards."""

    def __init__(
        self, wall: Callable[[], float] = time.monotonic, cpu: Callable[[], float] = time.thread_time
    ) -> None:
        self._wall = wall
        self._cpu = cpu
        self._repaid_at: dict[str, float] = {}

    def overdrawn(self, tenant: str) -> OverLimit | None:
        wait = self._repaid_at.get(tenant, -math.inf) - self._wall() - BURST_SECONDS / SHARE
        if wait <= 0:
            return None
        return OverLimit(
            "this tenant's policy has used its share of the gateway's time",
            code="overloaded",
            retry_after=math.ceil(wait),
        )

    @contextmanager
    def charging(self, tenant: str) -> Iterator[None]:
        began = self._cpu()
        yield
        owed_from = max(self._repaid_at.get(tenant, -math.inf), self._wall())
        self._repaid_at[tenant] = owed_from + (self._cpu() - began) / SHARE

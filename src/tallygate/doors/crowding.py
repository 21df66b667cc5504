"""Tells the tenants that crowd a worker from the quiet ones, by how much each brings at once.

A rate would not do: one client that asks again as soon as it is answered delays nobody, however fast.
"""

import math
import time

#: A tenant that brings a request while this much of its weight is new or waiting is a crowd.
CROWD = 8
#: For so long a crowd still counts as one, and a quiet tenant as present.
MEMORY_SECONDS = 5


class Crowding:
    def __init__(self) -> None:
        self._crowd_until: dict[str, float] = {}
        #: The latest is last.
        self._present_until: dict[str, float] = {}

    def is_crowd(self, tenant: str, backlog: int) -> bool:
        """Call it for each request, since it also notes who is here."""
        now = time.monotonic()
        self._present_until.pop(tenant, None)
        if backlog >= CROWD:
            self._crowd_until[tenant] = now + MEMORY_SECONDS
        elif self._crowd_until.get(tenant, -math.inf) < now:
            self._present_until[tenant] = now + MEMORY_SECONDS
            return False
        return True

    def has_quiet_tenant(self) -> bool:
        return next(reversed(self._present_until.values()), -math.inf) > time.monotonic()

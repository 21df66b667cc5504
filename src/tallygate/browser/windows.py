"""A worker's open browsers: whose each is, how many there may be, and when they close."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from tallygate.browser.window import Window
from tallygate.core.callers import Caller
from tallygate.core.errors import OverLimit
from tallygate.core.tasks import spawn
from tallygate.upstreams.mcp.audience import audience_of

IDLE_SECONDS = 30 * 60
MAX_PER_TENANT = 8
MAX_PER_WORKER = 32
RETRY_SECONDS = 10


def owner(caller: Caller) -> tuple[object, ...]:
    """Outside a run, it is the credential's, for one user and one client session."""
    return (caller.tenant, caller.user, caller.run or audience_of(caller))


class Windows:
    def __init__(self) -> None:
        self._open: dict[tuple[object, ...], Window] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def of(self, caller: Caller) -> Window | None:
        window = self._open.get(owner(caller))
        return window if window and window.usable else None

    def add(self, window: Window) -> Window:
        """The tenant's own browser that has been idle longest gives way, and never another tenant's."""
        self.drop(window.caller)
        own = [other for other in self._open.values() if other.caller.tenant == window.caller.tenant]
        if len(own) >= MAX_PER_TENANT or len(self._open) >= MAX_PER_WORKER:
            idle = [other for other in own if not other.turn.locked()]
            if not idle:
                hint = f"a worker has room for {MAX_PER_WORKER}, and for {MAX_PER_TENANT} of one tenant"
                raise OverLimit(
                    "too many browsers are open",
                    code="too_many_browsers",
                    hint=hint,
                    retry_after=RETRY_SECONDS,
                )
            self.drop(min(idle, key=lambda other: other.used_at).caller)
        self._open[owner(window.caller)] = window
        return window

    def drop(self, caller: Caller) -> None:
        if window := self._open.pop(owner(caller), None):
            spawn(self._closing, window.close())

    async def sweep(self, is_over: Callable[[Window], Awaitable[bool]]) -> None:
        for key, window in list(self._open.items()):
            idle = time.monotonic() - window.used_at > IDLE_SECONDS
            if (idle or not window.usable or await is_over(window)) and self._open.get(key) is window:
                self.drop(window.caller)

    async def close(self) -> None:
        for window in list(self._open.values()):
            self.drop(window.caller)
        await asyncio.gather(*self._closing)

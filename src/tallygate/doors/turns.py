"""When requests come faster than a worker gets through them, tenants take turns, and the excess is shed.

The event loop serves whatever is ready, in order, and a call goes round it a dozen times. If a flood were
let in, each round would be long for everyone. So it waits here, and a little of it enters in each round:
least while a quiet tenant is present, since the large commits that serve a flood cheaply make others wait.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from tallygate.core.errors import OverLimit
from tallygate.doors.crowding import Crowding

#: A request weighs 1, and 1 more for each so many bytes, which is roughly how its CPU time grows.
UNIT_BYTES = 64 * 2**10
MAX_WEIGHT = 16
#: That of a call to the API, and of a hosted run's move.
API_WEIGHT = 8
#: This much may begin in one round of the loop before anything has to wait.
AT_ONCE = 32
#: The weight that one tenant may have waiting.
MAX_WAITING = 4096
#: A line that has lasted this long, or has overflowed, is no burst, and the wait in it is short.
BURST_SECONDS = 10
BURST_WAIT_SECONDS, OVERLOAD_WAIT_SECONDS = 20, 1

#: A tick lasts at least a round, so the more work the loop has, the less is let in.
_TICK_SECONDS, _TURNS_PER_TICK = 0.001, 16
#: For each tenant in line, while a quiet one is present. Small calls then leave the worker half idle.
_TURNS_BESIDE_QUIET = 0.5
#: With this many writes waiting for their commit, it is the database that is behind.
_MAX_WAITING_WRITES = 128
#: Without a floor, the calls under way could keep all new ones out. This one lets in a burst of 2,000.
_MIN_TURNS_PER_SECOND = 200


class Overloaded(OverLimit):
    status = 503
    code = "overloaded"


@dataclass(slots=True)
class _Line:
    burst_until: float = field(default_factory=lambda: time.monotonic() + BURST_SECONDS)
    waiters: deque[tuple[int, asyncio.Future[None], asyncio.Timeout]] = field(default_factory=deque)
    weight: int = 0
    #: How many of the tenant's turns have gone toward the first waiter's weight.
    saved: int = 0

    def take_turn(self) -> None:
        """Lets in the waiters whose weight the turns so far cover. One that has given up costs no turn."""
        self.saved += 1
        while self.waiters:
            weight, turn, _ = self.waiters[0]
            if not turn.done():
                if self.saved < weight:
                    return
                self.saved -= weight
                turn.set_result(None)
            self.waiters.popleft()
            self.weight -= weight

    def overflow(self) -> None:
        """Shortens the wait of those in line, who would otherwise keep it full for the length of a burst."""
        if self.burst_until:
            self.burst_until = 0
            deadline = asyncio.get_running_loop().time() + OVERLOAD_WAIT_SECONDS
            for _, turn, patience in self.waiters:
                if not turn.done():
                    patience.reschedule(deadline)


class Turns:
    def __init__(self, waiting_writes: Callable[[], int]) -> None:
        self._waiting_writes = waiting_writes
        #: In the order of their turns.
        self._lines: dict[str, _Line] = {}
        self._crowding = Crowding()
        #: The weight that has begun in this round: in all, and by the line that it would have stood in.
        self._begun = 0
        self._begun_by: dict[str, int] = {}
        self._ushering: asyncio.Task[None] | None = None

    async def wait(self, tenant: str, size: int) -> bool:
        """Says whether it had to."""
        weight = min(1 + size // UNIT_BYTES, MAX_WEIGHT)
        is_crowd = self._crowding.is_crowd(tenant, self._backlog(tenant))
        gives_way = is_crowd and (self._lines or self._crowding.has_quiet_tenant())
        if gives_way or tenant in self._lines or self._begun + len(self._lines) >= AT_ONCE:
            await self._stand_in_line(tenant, weight)
            return True
        self._begin(tenant, weight)
        return False

    async def wait_apart(self, tenant: str, kind: str) -> bool:
        """Waits only behind the tenant's own work of this kind, and says whether it had to."""
        name = f"{tenant} {kind}"
        backlog = self._backlog(name)
        self._crowding.is_crowd(tenant, backlog)
        if name in self._lines or backlog >= AT_ONCE:
            await self._stand_in_line(name, API_WEIGHT)
            return True
        self._begin(name, API_WEIGHT)
        return False

    def _backlog(self, name: str) -> int:
        line = self._lines.get(name)
        return self._begun_by.get(name, 0) + (line.weight if line else 0)

    def _begin(self, name: str, weight: int) -> None:
        if not self._begun:
            asyncio.get_running_loop().call_soon(self._next_round)
        self._begun += weight
        self._begun_by[name] = self._begun_by.get(name, 0) + weight

    def _next_round(self) -> None:
        self._begun = 0
        self._begun_by.clear()

    async def _stand_in_line(self, name: str, weight: int) -> None:
        if not self._lines:
            self._ushering = asyncio.create_task(self._usher())
        line = self._lines.get(name) or self._lines.setdefault(name, _Line())
        if line.weight + weight > MAX_WAITING:
            line.overflow()
            hint = f"its line holds {MAX_WAITING:,}, and fewer if they are large"
            raise OverLimit(
                "this tenant has too many requests waiting", code="overloaded", hint=hint, retry_after=1
            )
        turn = asyncio.get_running_loop().create_future()
        is_burst = time.monotonic() < line.burst_until
        patience = asyncio.timeout(BURST_WAIT_SECONDS if is_burst else OVERLOAD_WAIT_SECONDS)
        line.waiters.append((weight, turn, patience))
        line.weight += weight
        try:
            async with patience:
                await turn
        except TimeoutError:
            raise Overloaded("the gateway has more requests than it can serve", retry_after=1) from None

    def _earned(self) -> float:
        if self._waiting_writes() >= _MAX_WAITING_WRITES:
            return 0
        if self._crowding.has_quiet_tenant():
            tenants = {name.partition(" ")[0] for name in self._lines}
            return min(_TURNS_PER_TICK, _TURNS_BESIDE_QUIET * len(tenants))
        return _TURNS_PER_TICK

    async def _usher(self) -> None:
        turns = 0.0
        while self._lines:
            began = time.monotonic()
            await asyncio.sleep(_TICK_SECONDS)
            turns += max(self._earned(), (time.monotonic() - began) * _MIN_TURNS_PER_SECOND)
            while turns >= 1 and self._lines:
                turns -= 1
                line = self._lines.pop(name := next(iter(self._lines)))
                line.take_turn()
                if line.waiters:
                    self._lines[name] = line

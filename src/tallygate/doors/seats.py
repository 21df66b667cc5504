"""Bounds the requests that a worker has open, and with them its memory and its file handles."""

import resource
from collections import defaultdict

from tallygate.core.errors import OverLimit
from tallygate.doors.exchange import Exchange
from tallygate.doors.turns import Turns

MAX_OPEN = 10_000
#: The last twentieth of the seats is kept for tenants that have fewer than this many.
FEW = 50
#: For the database, idle connections, sandboxes and the like.
_OTHER_FILES = 128


class _Party:
    """One tenant's seats. Leaving the `with` block gives one back."""

    __slots__ = ("_seats", "taken")

    def __init__(self, seats: "Seats") -> None:
        self._seats = seats
        self.taken = 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.taken -= 1
        self._seats.free += 1


class Seats:
    def __init__(self, turns: Turns) -> None:
        files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        # A call has a connection on each side.
        self.free = min(MAX_OPEN, (files - _OTHER_FILES) // 2)
        self._kept = self.free // 20
        self._turns = turns
        self._parties: defaultdict[str, _Party] = defaultdict(lambda: _Party(self))

    async def take(self, tenant: str, exchange: Exchange) -> _Party:
        """Use as `with await seats.take(...)`, before the body is read."""
        await self._turns.wait(tenant, int(exchange.headers.get(b"content-length", 0)))
        party = self._parties[tenant]
        if self.free <= (self._kept if party.taken >= FEW else 0):
            raise OverLimit("the gateway has too many requests open", code="overloaded", retry_after=1)
        self.free -= 1
        party.taken += 1
        return party

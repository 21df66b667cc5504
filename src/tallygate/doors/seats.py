"""Bounds the requests that a worker has open, and with them its memory and its file handles."""

import resource
from collections import Counter

from tallygate.core.errors import OverLimit
from tallygate.doors.exchange import MAX_BODY_BYTES, Exchange
from tallygate.doors.turns import Turns

MAX_OPEN = 10_000
#: A large request takes several seats, so that the bodies of all together stay near this.
MAX_OPEN_BYTES = 2**30
#: The last twentieth of the seats is kept for tenants that have fewer than this many.
FEW = 50
#: For the database, idle connections, sandboxes and the like.
_OTHER_FILES = 128


class Seats:
    def __init__(self, turns: Turns) -> None:
        files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        # A call has a connection on each side.
        self._free = max(FEW, min(MAX_OPEN, (files - _OTHER_FILES) // 2))
        self._kept = self._free // 20
        self._bytes_each = MAX_OPEN_BYTES // self._free
        self._turns = turns
        self._taken: Counter[str] = Counter()

    async def take(self, tenant: str, exchange: Exchange) -> "_Ticket":
        """Use as `with await seats.take(...)`, before the body is read."""
        size = min(int(exchange.headers.get(b"content-length", 0)), MAX_BODY_BYTES)
        await self._turns.wait(tenant, size)
        count = 1 + size // self._bytes_each
        if self._free - count < self._kept and (self._free < count or self._taken[tenant] >= FEW):
            hint = f"a worker takes at most {MAX_OPEN:,}, and fewer if they are large"
            raise OverLimit(
                "the gateway has too many requests open", code="overloaded", hint=hint, retry_after=1
            )
        self._free -= count
        self._taken[tenant] += count
        return _Ticket(self, tenant, count)

    def give_back(self, tenant: str, count: int) -> None:
        self._free += count
        self._taken[tenant] -= count


class _Ticket:
    __slots__ = ("_count", "_seats", "_tenant")

    def __init__(self, seats: Seats, tenant: str, count: int) -> None:
        self._seats, self._tenant, self._count = seats, tenant, count

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._seats.give_back(self._tenant, self._count)

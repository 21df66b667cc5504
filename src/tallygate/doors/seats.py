"""Bounds the requests that a worker has open, and with them its memory and its file handles."""

import resource
from collections import Counter

from tallygate.core.errors import OverLimit

MAX_OPEN = 10_000
#: A large request takes several seats, so that the bodies of all together stay near this.
MAX_OPEN_BYTES = 2**30
#: The last twentieth of the seats is kept for tenants that have fewer than this many.
FEW = 50
#: For the database, idle connections, sandboxes and the like.
_OTHER_FILES = 128


class Seats:
    def __init__(self) -> None:
        files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        # A call has a connection on each side.
        self._free = max(FEW, min(MAX_OPEN, (files - _OTHER_FILES) // 2))
        self._kept = self._free // 20
        self._bytes_each = MAX_OPEN_BYTES // self._free
        self._taken: Counter[str] = Counter()

    def take(self, tenant: str, size: int) -> "Ticket":
        count = 1 + size // self._bytes_each
        if self._free - count < self._kept and (self._free < count or self._taken[tenant] >= FEW):
            hint = f"a worker takes at most {MAX_OPEN:,}, and fewer if they are large"
            raise OverLimit(
                "the gateway has too many requests open", code="overloaded", hint=hint, retry_after=1
            )
        self._free -= count
        self._taken[tenant] += count
        return Ticket(self, tenant, count)

    def give_back(self, tenant: str, count: int) -> None:
        self._free += count
        self._taken[tenant] -= count


class Ticket:
    __slots__ = ("_count", "_seats", "_tenant")

    def __init__(self, seats: Seats, tenant: str, count: int) -> None:
        self._seats, self._tenant, self._count = seats, tenant, count

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._seats.give_back(self._tenant, self._count)

"""Bounds how many streams a tenant has open in a worker."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress

from tallygate.core.errors import OverLimit, Refusal


class OpenStreams:
    def __init__(self, most: int, what: str) -> None:
        self._most, self._what = most, what
        self._open: Counter[str] = Counter()

    def check(self, tenant: str) -> None:
        if self._open[tenant] >= self._most:
            raise OverLimit(f"too many {self._what} streams are open", code="too_many_streams", retry_after=5)

    async def counted(self, tenant: str, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        """A refusal, as of a revoked key, ends the stream. The reader is told why when it connects again."""
        with suppress(Refusal):
            # Requests that came together have all passed the first check.
            self.check(tenant)
            self._open[tenant] += 1
            try:
                async for chunk in chunks:
                    yield chunk
            finally:
                self._open[tenant] -= 1

"""Asks a cloud's own library for its credential: off the event loop, and once for all calls that wait."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from tallygate.upstreams.providers.endpoint import Misconfigured

T = TypeVar("T")

#: Each library keeps its token, and renews it minutes before it expires. So what it gives lasts this long.
KEPT_SECONDS = 30
SIGN_IN_SECONDS = 30

log = logging.getLogger("tallygate")


class Credential(Generic[T]):
    def __init__(self, provider: str, fetch: Callable[[], T]) -> None:
        self._provider = provider
        self._fetch = fetch
        self._asking: asyncio.Task[T | None] | None = None
        self._value: T | None = None
        self._kept_until = 0.0

    async def get(self) -> T:
        value = self._value
        if time.monotonic() >= self._kept_until:
            asking = self._asking = self._asking or asyncio.create_task(self._ask())
            await asyncio.wait([asking], timeout=SIGN_IN_SECONDS)
            value = asking.result() if asking.done() else None
        if value is None:
            raise Misconfigured(self._provider, "could not be signed in to")
        return value

    async def _ask(self) -> T | None:
        try:
            self._value = await asyncio.to_thread(self._fetch)
        except Exception as error:  # noqa: BLE001
            # The libraries share no base class, and their messages may quote a key.
            log.warning("signing in to the provider %r failed with %s", self._provider, type(error).__name__)
            return None
        finally:
            self._asking = None
        self._kept_until = time.monotonic() + KEPT_SECONDS
        return self._value

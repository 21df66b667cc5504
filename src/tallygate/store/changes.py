"""Caches that every worker drops soon after another process changes the rows behind them."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from sqlalchemy import Connection, select

from tallygate.core.errors import Unavailable
from tallygate.core.tasks import every
from tallygate.store.database import Database, outage
from tallygate.store.sight import EVERY_TENANT
from tallygate.store.tables import revisions

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

POLL_SECONDS = 0.1
_CATCH_UP_SECONDS = 1.5 * POLL_SECONDS
#: A cache is never trusted on a poll older than this. The request polls, and is refused if that fails.
MAX_STALE_SECONDS = 0.8
#: Once a poll has failed, a request waits only this long for the next. It may have waited once already.
SECOND_CHANCE_SECONDS = 0.4
MAX_CACHED = 100_000

_REVISIONS = select(revisions)


def let_workers_catch_up() -> None:
    """Called after a change, so that whatever its author does next meets the new state."""
    time.sleep(_CATCH_UP_SECONDS)


async def workers_caught_up() -> None:
    """The same wait on the event loop. In threads, one tenant's changes would take them all."""
    await asyncio.sleep(_CATCH_UP_SECONDS)


class Changes:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.trusted_until = 0.0
        self._seen: dict[str, int] = {}
        self._listeners: defaultdict[str, list[Callable[[], None]]] = defaultdict(list)
        self._polling: asyncio.Task[None] | None = None
        self._patience: float | None = None

    def on(self, topic: str, listener: Callable[[], None]) -> None:
        self._listeners[topic].append(listener)

    async def follow(self) -> None:
        await every(POLL_SECONDS, self.refresh)

    async def refresh(self) -> None:
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            async with asyncio.timeout(self._patience):
                await asyncio.shield(self._polling)
        except TimeoutError:
            raise outage() from None

    async def _poll(self) -> None:
        started = time.monotonic()
        try:
            latest = await self.database.read(lambda connection: connection.execute(_REVISIONS).all())
        except Unavailable:
            self._patience = SECOND_CHANCE_SECONDS
            raise
        self._patience = None
        for topic, number in latest:
            if self._seen.get(topic) != number:
                self._seen[topic] = number
                for listener in self._listeners[topic]:
                    listener()
        self.trusted_until = started + MAX_STALE_SECONDS


class Cached(Generic[K, V]):
    """Loads each key once until one of `topics` changes. None is not kept: a new row is found at once."""

    def __init__(self, changes: Changes, load: Callable[[Connection, K], V], *topics: str) -> None:
        self._changes = changes
        self._load = load
        self.clear()
        for topic in topics:
            changes.on(topic, self.clear)

    def clear(self) -> None:
        # New dictionaries, so that a load already under way cannot put its old answer back.
        self._values: dict[K, V] = {}
        self._loading: dict[K, asyncio.Task[V]] = {}

    async def get(self, key: K) -> V:
        if time.monotonic() > self._changes.trusted_until:
            await self._changes.refresh()
        value = self._values.get(key)
        if value is not None:
            return value
        if len(self._values) >= MAX_CACHED:
            self.clear()
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._fill(key, self._values, self._loading))
        return await asyncio.shield(self._loading[key])

    async def _fill(self, key: K, values: dict[K, V], loading: dict[K, asyncio.Task[V]]) -> V:
        try:
            # Whoever asks first fills it for every tenant.
            value = await self._changes.database.read(lambda db: self._load(db, key), EVERY_TENANT)
        finally:
            del loading[key]
        if value is not None:
            values[key] = value
        return value

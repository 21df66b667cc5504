"""Commits the work of many requests in one transaction, off the event loop."""

import asyncio
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from tallygate.core.errors import Unavailable
from tallygate.core.tasks import every
from tallygate.store.database import PATIENCE, Database, outage
from tallygate.store.transaction import Transaction, begin

T = TypeVar("T")

MAX_QUEUED_PER_TENANT = 10_000
#: A busy tenant gets this many places in a batch, so that the others are never far behind.
MAX_BATCH_PER_TENANT = 256
_IDLE_SECONDS = 0.5
_BUSY_BATCH, _FULL_BATCH = 8, 32
_STEP_SECONDS = 0.001
_MAX_STEPS = 4


class _Item(NamedTuple):
    tenant: str
    work: Callable[[Transaction], Any]
    done: asyncio.Future[Any]
    queued_at: float


class _Failed(NamedTuple):
    error: Exception


class Writer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._queues: dict[str, deque[_Item]] = {}
        #: The batch that the thread has. It is empty between being scheduled and being taken.
        self._batch: list[_Item] | None = None
        self._handoff: queue.SimpleQueue[list[_Item] | None] = queue.SimpleQueue()
        self._connection: Connection | None = None
        self._used_at = 0.0
        #: When the database last refused a commit, by `time.monotonic`.
        self.refused_at = 0.0
        #: Is told, on the writer's thread, the seconds that each batch took.
        self.on_commit: Callable[[float], None] = lambda seconds: None

    @property
    def waiting(self) -> int:
        return sum(map(len, self._queues.values())) + len(self._batch or ())

    async def __aenter__(self) -> "Writer":
        self._loop = asyncio.get_running_loop()
        self._thread = threading.Thread(target=self._commit_batches, name="writer", daemon=True)
        self._thread.start()
        self._watchdog = asyncio.create_task(every(0.25, self._refuse_overdue))
        return self

    async def __aexit__(self, *_: object) -> None:
        self._watchdog.cancel()
        self._handoff.put(None)
        await asyncio.to_thread(self._thread.join, PATIENCE)

    def submit(self, tenant: str, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        """The future gives what `work` returned, once that is committed.

        `work` may run more than once, so it must change nothing outside its transaction. If it raises, it
        fails alone, but the batch is slow: return an expected refusal as a value. After `Unavailable` the
        work may still commit, though never later than work that is submitted afterwards.
        """
        waiting = self._queues.get(tenant)
        if waiting is None:
            waiting = self._queues[tenant] = deque()
        elif len(waiting) >= MAX_QUEUED_PER_TENANT:
            raise Unavailable("this tenant has too many requests waiting", code="overloaded")
        done: asyncio.Future[T] = self._loop.create_future()
        waiting.append(_Item(tenant, work, done, time.monotonic()))
        if self._batch is None:
            self._batch = []
            self._loop.call_soon(self._start_batch)
        return done

    def _start_batch(self) -> None:
        batch: list[_Item] = []
        for tenant, waiting in sorted(self._queues.items()):
            if len(waiting) <= MAX_BATCH_PER_TENANT:
                batch += self._queues.pop(tenant)
            else:
                batch += (waiting.popleft() for _ in range(MAX_BATCH_PER_TENANT))
        self._batch = batch or None
        if batch:
            self._handoff.put(batch)

    def _finish_batch(self, batch: list[_Item], results: list[Any]) -> None:
        for item, result in zip(batch, results, strict=True):
            if item.done.done():
                continue
            if type(result) is _Failed:
                item.done.set_exception(result.error)
            else:
                item.done.set_result(result)
        # The requests just woken run first, and what they submit joins the next batch.
        self._batch = []
        self._loop.call_soon(self._gather, -1, _MAX_STEPS if len(batch) >= _BUSY_BATCH else 0)

    def _gather(self, queued_before: int, steps_left: int) -> None:
        """Under load, waits while work still arrives: each commit costs as much as a few dozen items."""
        queued = sum(map(len, self._queues.values()))
        if steps_left and queued_before < queued < _FULL_BATCH:
            self._loop.call_later(_STEP_SECONDS, self._gather, queued, steps_left - 1)
        else:
            self._start_batch()

    async def _refuse_overdue(self) -> None:
        cutoff = time.monotonic() - PATIENCE
        overdue = [item for item in self._batch or () if item.queued_at < cutoff]
        for waiting in self._queues.values():
            while waiting and waiting[0].queued_at < cutoff:
                overdue.append(waiting.popleft())
        for item in overdue:
            if not item.done.done():
                item.done.set_exception(outage())

    def _commit_batches(self) -> None:
        while batch := self._handoff.get():
            began = time.monotonic()
            outcomes = self._outcomes(batch)
            self.on_commit(time.monotonic() - began)
            self._loop.call_soon_threadsafe(self._finish_batch, batch, outcomes)
        self._disconnect()

    def _outcomes(self, batch: list[_Item]) -> list[Any]:
        try:
            return self._commit(batch)
        except Unavailable:
            self.refused_at = time.monotonic()
            self._disconnect()
            return [_Failed(outage()) for _ in batch]
        except Exception as error:  # noqa: BLE001 - handed to the request that caused it
            if len(batch) == 1:
                return [_Failed(error)]
        half = len(batch) // 2
        return self._outcomes(batch[:half]) + self._outcomes(batch[half:])

    def _commit(self, batch: list[_Item]) -> list[Any]:
        with self._database.reporting_outages():
            if self._connection and time.monotonic() > self._used_at + _IDLE_SECONDS:
                # The database may have restarted meanwhile. The pool checks what it hands out.
                self._connection.close()
                self._connection = None
            self._used_at = time.monotonic()
            if self._connection is None:
                self._connection = self._database.engine.connect()
            results: list[Any] = []
            with begin(self._connection) as commit:
                for tenant, items in groupby(batch, attrgetter("tenant")):
                    tx = commit.join(tenant)
                    results += [item.work(tx) for item in items]
                    # Before the next tenant's turn, so that no statement is spent on turning back.
                    tx.flush()
            return results

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.invalidate()
            self._connection.close()
            self._connection = None

"""Gives this worker its share of the runs that need one. The queue is the database's."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import zip_longest

from tallygate.approvals.records import TOPIC as APPROVALS
from tallygate.core import clock
from tallygate.core.errors import Unavailable
from tallygate.core.tasks import cancel_and_wait
from tallygate.runtime import records
from tallygate.runtime.player import Later
from tallygate.runtime.runner import Runner
from tallygate.store import Changes, Writer
from tallygate.store.owed import Owed

#: Runs in progress on one worker. The others wait in the queue.
MAX_RUNS = 256
MAX_RUNS_PER_TENANT = 64
#: What no change announces, such as a time that has come, is looked for this often.
LOOK_SECONDS = 1
#: The least time between two looks, so that a burst of changes shares one.
PACE_SECONDS = 0.01
#: How long a move gets to finish when the worker is told to stop. Any longer, and it would be taken for dead.
DRAIN_SECONDS = 5
_AFTER_A_FAULT = 5 * clock.SECOND
_WAKE_AT_ONCE = 200

logger = logging.getLogger("tallygate")


class Scheduler:
    def __init__(self, changes: Changes, writer: Writer, worker: str, runner: Runner) -> None:
        self.owed = Owed(writer)
        self._database = changes.database
        self._writer = writer
        self._worker = worker
        self._runner = runner
        self._tasks: set[asyncio.Task[None]] = set()
        self._busy: Counter[str] = Counter()
        self._queued, self._decided, self._stopping = asyncio.Event(), asyncio.Event(), asyncio.Event()
        changes.on(records.TOPIC, self._queued.set)
        changes.on(APPROVALS, self._decided.set)

    async def dispatch(self) -> None:
        """Tenants take turns, the least busy first, so a long queue delays only its own."""
        await _until(self._queued)
        due = await self._database.read(partial(records.due, now=clock.now(), each=2 * MAX_RUNS_PER_TENANT))
        due = {name: runs for name, runs in due.items() if not await self._runner.is_held_up(name)}
        queues = ([(name, run) for run in due[name]] for name in sorted(due, key=self._busy.__getitem__))
        for turn in zip_longest(*queues):
            for tenant, run_id in filter(None, turn):
                room = len(self._tasks) < MAX_RUNS and self._busy[tenant] < MAX_RUNS_PER_TENANT
                if room and run_id not in self.owed.open:
                    self._begin(tenant, run_id)

    async def wake(self) -> None:
        await _until(self._decided)
        if rows := await self._database.read(
            partial(records.done_waiting, now=clock.now(), limit=_WAKE_AT_ONCE)
        ):
            await asyncio.gather(
                *(self._writer.submit(row.tenant, partial(records.wake, row)) for row in rows)
            )
            self._queued.set()
            self._decided.set()

    async def take_over(self, worker: str) -> None:
        rows = await self._database.read(partial(records.held_by, worker=worker))
        await asyncio.gather(
            *(self._writer.submit(row.tenant, partial(records.release, row.id, worker, 0)) for row in rows)
        )

    async def close(self) -> None:
        self._stopping.set()
        if self._tasks:
            _, unfinished = await asyncio.wait(self._tasks, timeout=DRAIN_SECONDS)
            await cancel_and_wait(*unfinished)

    def _begin(self, tenant: str, run_id: str) -> None:
        # It stays open until the claim is known to be gone, so this worker never drives a run twice at once.
        self.owed.open.add(run_id)
        self._busy[tenant] += 1
        task = asyncio.create_task(self._hold(tenant, run_id))
        self._tasks.add(task)
        task.add_done_callback(partial(self._end, tenant))

    def _end(self, tenant: str, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self._busy -= Counter([tenant])
        self._queued.set()

    async def _hold(self, tenant: str, run_id: str) -> None:
        released, delay = False, 0
        try:
            row = await self._writer.submit(tenant, partial(records.claim, run_id, self._worker))
            released = row is None or await self._runner.drive(row, self._stopping)
        except Later as later:
            delay = round(later.seconds * clock.SECOND)
        except Unavailable:
            delay = clock.SECOND
        except Exception:
            logger.exception("hosted run %s could not be carried on", run_id)
            delay = _AFTER_A_FAULT
        finally:
            if released:
                self.owed.open.discard(run_id)
            else:
                with suppress(Unavailable):
                    await self.owed.close(
                        run_id, tenant, partial(records.release, run_id, self._worker, delay)
                    )


async def _until(signal: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(LOOK_SECONDS):
            await signal.wait()
    signal.clear()

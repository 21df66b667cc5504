"""Adds up the workers of one server, since a scrape reaches whichever of them accepts it.

Each leaves its numbers in a file. A scrape writes its own worker's first, so no sum is ever lower than one
that another worker gave before.
"""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from operator import add
from pathlib import Path

import msgspec

from tallygate.core.ids import new_id
from tallygate.store import Writer
from tallygate.telemetry.instruments import Gauge, Labels, Series
from tallygate.telemetry.logs import Seldom
from tallygate.telemetry.metrics import ALL, COMMIT_SECONDS, WORKERS, WRITER_QUEUE

SHARE_SECONDS = 1
FAILURE_LINE_SECONDS = 60

log = logging.getLogger("tallygate.metrics")
log.addFilter(Seldom(FAILURE_LINE_SECONDS))

Totals = dict[str, dict[Labels, list[float]]]

_GAUGES = frozenset(one.name for one in ALL if isinstance(one, Gauge))


class Snapshot(msgspec.Struct):
    pid: int
    series: dict[str, Series]


class Snapshots:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._file: Path | None = None
        self._shared: Snapshot | None = None
        writer.on_commit = partial(COMMIT_SECONDS.observe, ())

    def share_in(self, folder: Path) -> None:
        """A server of one worker has no need to."""
        self._file = folder / f"{new_id('worker')}.json"

    async def share(self) -> Snapshot:
        """It stays on the event loop, so that an older snapshot never lands on top of a newer one."""
        WORKERS.values[()] = 1
        WRITER_QUEUE.values[()] = self._writer.waiting
        own = Snapshot(os.getpid(), {one.name: one.series() for one in ALL})
        if self._file and own != self._shared:
            draft = self._file.with_suffix(".draft")
            try:
                draft.write_bytes(msgspec.json.encode(own))
                draft.replace(self._file)
            except OSError as error:
                log.warning("this worker's metrics cannot be shared with the others: %s", error.strerror)
            else:
                self._shared = own
        return own

    def totals(self, own: Snapshot) -> Totals:
        """What a dead worker counted stays in, or its counters would seem to have been reset."""
        totals: Totals = defaultdict(dict)
        for snapshot in (own, *self._others()):
            alive = _is_alive(snapshot.pid)
            for name, series in snapshot.series.items():
                sums = totals[name]
                for labels, cells in series if alive or name not in _GAUGES else ():
                    sums[labels] = list(map(add, sums[labels], cells)) if labels in sums else cells
        return totals

    def _others(self) -> Iterator[Snapshot]:
        for path in self._file.parent.glob("*.json") if self._file else ():
            if path != self._file:
                yield msgspec.json.decode(path.read_bytes(), type=Snapshot)


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True

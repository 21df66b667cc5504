"""Finds workers that died with work in progress, so that another can finish it."""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from sqlalchemy import Column, Connection, func, select

from tallygate.core.callers import SYSTEM
from tallygate.core.ids import new_id
from tallygate.store.database import Database
from tallygate.store.owed import Owed
from tallygate.store.tables import heartbeats
from tallygate.store.transaction import Transaction
from tallygate.store.writer import Writer

BEAT_SECONDS = 1
#: Counted in this worker's own rounds, so neither a clock step nor an outage makes another look dead.
MISSED_BEATS = 6


class Work(NamedTuple):
    #: Holds the worker's id in each row of work in progress, and is null or has no row otherwise.
    owner: Column[str]
    #: This worker's own.
    mine: Owed
    take_over: Callable[[str], Awaitable[None]]


class _Seen(NamedTuple):
    worker: str
    beat: int | None
    #: The first id of each kind of its work. A worker beats only while it is busy, so its silence shows
    #: that it is dead only if the same work has been open all along.
    oldest: tuple[str, ...]


class Presence:
    def __init__(self, database: Database, writer: Writer) -> None:
        self.worker = new_id("worker")
        self.kinds: list[Work] = []
        self._database = database
        self._writer = writer
        self._unchanged: Counter[_Seen] = Counter()

    async def round(self) -> None:
        await self.close_what_is_owed()
        others = await self._database.read(self._others)
        busy = any(kind.mine.open for kind in self.kinds)
        if busy or others:
            # Getting past this shows that the others could have written their beats too.
            await self._writer.submit(SYSTEM, self._beat if busy else lambda tx: None)
        self._unchanged = Counter({seen: self._unchanged[seen] + 1 for seen in others})
        for seen, rounds in self._unchanged.items():
            if rounds > MISSED_BEATS:
                await self._take_over(seen)

    async def close_what_is_owed(self) -> None:
        for kind in self.kinds:
            await kind.mine.retry()

    def _beat(self, tx: Transaction) -> None:
        tx.upsert(heartbeats, id=self.worker, beat=tx.now)

    async def _take_over(self, seen: _Seen) -> None:
        for kind in self.kinds if seen.oldest else ():
            await kind.take_over(seen.worker)
        await self._writer.submit(SYSTEM, lambda tx: tx.delete(heartbeats, [seen.worker]))

    def _others(self, connection: Connection) -> set[_Seen]:
        beats = {row.id: row.beat for row in connection.execute(select(heartbeats))}
        oldest: defaultdict[str, list[str]] = defaultdict(list)
        for owner, _, _ in self.kinds:
            query = select(owner, func.min(owner.table.c.id)).where(owner.is_not(None)).group_by(owner)
            for worker, first in connection.execute(query):
                oldest[worker].append(first)
        others = {*beats, *oldest} - {self.worker}
        return {_Seen(worker, beats.get(worker), tuple(oldest[worker])) for worker in others}

"""Finds the earlier operation, if any, that stands in the way of a call."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from sqlalchemy import bindparam, select

from tallygate.core import clock
from tallygate.operations.records import ONCE, UNSETTLED, Operation, State
from tallygate.operations.tables import claims, operations
from tallygate.store import Prepared, Transaction
from tallygate.store.tables import heartbeats

#: This long after a lost write is found to have happened, the same call is taken for a new one.
ECHO_LASTS = clock.DAY

_HOLDERS = Prepared(
    select(operations, heartbeats.c.beat)
    .join_from(claims, operations, claims.c.operation == operations.c.id)
    .outerjoin(heartbeats, heartbeats.c.id == operations.c.worker)
    .where(claims.c.name == bindparam("name"))
    # What this worker is sending holds up no target, so a burst on one target is not read over and over.
    .where(operations.c.worker.is_distinct_from(bindparam("skip")))
)


class Obstacle(Enum):
    #: The same operation has ended, or is being sent.
    DONE = auto()
    RUNNING = auto()
    #: Its key was used with other arguments, or by someone else.
    CONFLICT = auto()
    #: The same operation, or another on its target, has no known outcome.
    UNKNOWN = auto()
    BLOCKED = auto()
    #: It must wait for another write, or for a free slot.
    BUSY = auto()
    #: The tool answered a call with the same `once` values with an error, and may have acted all the same.
    ERRED = auto()


class Prior(NamedTuple):
    obstacle: Obstacle
    operation: Operation


class Claims(NamedTuple):
    requester: str
    arguments: str
    keys: list[str]
    echo: str
    targets: list[str]
    slot: str | None = None
    slots: int = 0

    @property
    def names(self) -> list[str]:
        return [*self.keys, *self.targets, *filter(None, [self.slot])]

    def same(self, tx: Transaction) -> Prior | None:
        """The operation that this call repeats."""
        erred = None
        for name in self.keys:
            for operation, _ in _holders(tx, name):
                if operation.state != State.FAILED or not name.startswith(ONCE):
                    return self.repeats(operation)
                erred = Prior(Obstacle.ERRED, operation)
        for operation, _ in _holders(tx, self.echo) if self.echo else ():
            if operation.state != State.SUCCEEDED or tx.now < operation.since + ECHO_LASTS:
                return self.repeats(operation)
        return erred

    def repeats(self, operation: Operation) -> Prior:
        if (operation.requester, operation.arguments) != (self.requester, self.arguments):
            return Prior(Obstacle.CONFLICT, operation)
        if operation.state in UNSETTLED:
            return Prior(Obstacle.UNKNOWN, operation)
        return Prior(Obstacle.RUNNING if operation.state == State.DISPATCHED else Obstacle.DONE, operation)

    def in_the_way(self, tx: Transaction, worker: str, arrived: int) -> Prior | None:
        """Another worker's write on the target may be one that died with it, until that worker shows life."""
        for name in self.targets:
            for operation, beat in _holders(tx, name, skip=worker):
                if operation.state in UNSETTLED:
                    return Prior(Obstacle.BLOCKED, operation)
                if operation.worker and operation.since < arrived and (beat or 0) <= arrived:
                    return Prior(Obstacle.BUSY, operation)
        if self.slot:
            running = [
                operation for operation, _ in _holders(tx, self.slot) if operation.state == State.DISPATCHED
            ]
            if len(running) >= self.slots:
                return Prior(Obstacle.BUSY, running[0])
        return None


def _holders(tx: Transaction, name: str, skip: str = "") -> Iterator[tuple[Operation, int | None]]:
    for *columns, beat in tx.run(_HOLDERS, {"name": name, "skip": skip}).fetchall():
        yield Operation(*columns), beat

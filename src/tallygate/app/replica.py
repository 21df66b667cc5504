"""Wires up what a worker needs to be one of several: the database's time."""

from tallygate.app.worker import Worker
from tallygate.store import timekeeping


def assemble(worker: Worker) -> None:
    async def follow_time() -> None:
        await worker.database.read(timekeeping.follow)

    if worker.database.is_shared:
        worker.every(timekeeping.FOLLOW_SECONDS, follow_time)

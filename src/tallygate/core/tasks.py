"""Starts, repeats and ends background work."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from tallygate.core.errors import Unavailable

T = TypeVar("T")

log = logging.getLogger("tallygate")


def spawn(held: set[asyncio.Task[T]], work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """The task is in `held` until it ends, since the event loop's own reference to it is weak."""
    task = asyncio.create_task(work)
    held.add(task)
    task.add_done_callback(held.discard)
    return task


async def cancel_and_wait(*tasks: asyncio.Future[Any]) -> None:
    """What they raise as they end is dropped."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def every(seconds: float, job: Callable[[], Awaitable[object]]) -> None:
    """Runs `job` until cancelled."""
    while True:
        await logging_failure(job)
        await asyncio.sleep(seconds)


async def logging_failure(job: Callable[[], Awaitable[object]]) -> None:
    """An outage is logged where it is found, so it is not logged again."""
    try:
        await job()
    except Unavailable:
        pass
    except Exception:
        log.exception("a background job failed")

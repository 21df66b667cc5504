"""Background work that must outlive its own failures."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from tallygate.core.errors import Unavailable

log = logging.getLogger("tallygate")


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

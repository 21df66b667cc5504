"""Background work that must outlive its own failures."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from tallygate.core.errors import Unavailable

log = logging.getLogger("tallygate")


async def every(seconds: float, job: Callable[[], Awaitable[object]]) -> None:
    """Runs `job` until cancelled. An outage is logged where it is found, so it is not logged again."""
    while True:
        try:
            await job()
        except Unavailable:
            pass
        except Exception:
            log.exception("background job %s failed", job.__qualname__)
        await asyncio.sleep(seconds)

"""Follows a run's events from the store, so it does not matter which worker runs it, or restarts."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

from tallygate.runtime.records import Status

T = TypeVar("T")

#: How long a follower that has had nothing yet waits on a run that rests.
PATIENCE_SECONDS = 20
_FIRST_LOOK_SECONDS, _SLOWEST_LOOK_SECONDS = 0.02, 0.5

#: With these, nothing more happens unless the follower's own side acts.
FINISHED = (Status.COMPLETED, Status.HANDED_OFF, Status.CANCELLED)


async def follow(
    read: Callable[[int], Awaitable[tuple[Status, list[T]]]], after: int
) -> AsyncIterator[list[T]]:
    """Gives what each look finds, which may be nothing. Ends once it has caught up with a run that rests."""
    first, pause, deadline = after, _FIRST_LOOK_SECONDS, time.monotonic() + PATIENCE_SECONDS
    while True:
        status, found = await read(after)
        yield found
        if found:
            after, pause = after + len(found), _FIRST_LOOK_SECONDS
        if status is not Status.RUNNING and (
            status in FINISHED or after > first or time.monotonic() > deadline
        ):
            return
        await asyncio.sleep(pause)
        pause = min(1.5 * pause, _SLOWEST_LOOK_SECONDS)

"""Keeps a client's connection open while something slow is done for it."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from tallygate.doors.exchange import ClientLeft, Exchange
from tallygate.models.attempt import KEEP_ALIVE_SECONDS

T = TypeVar("T")


async def while_connected(
    exchange: Exchange, work: Callable[[], Coroutine[Any, Any, T]], keep_alive: Callable[[], Awaitable[None]]
) -> T:
    """Cancels `work`, or never begins it, if the client leaves."""
    left = asyncio.create_task(exchange.hung_up())
    tasks: list[asyncio.Task[Any]] = [left]
    try:
        await asyncio.sleep(0)
        if left.done():
            raise ClientLeft
        tasks.append(working := asyncio.create_task(work()))
        while not (await asyncio.wait(tasks, timeout=KEEP_ALIVE_SECONDS, return_when="FIRST_COMPLETED"))[0]:
            await keep_alive()
        if not working.done():
            raise ClientLeft
        return working.result()
    finally:
        for task in tasks:
            task.cancel()

"""How a route changes what workers have cached."""

from collections.abc import Callable
from typing import TypeVar

from fastapi.concurrency import run_in_threadpool

from tallygate.store import Database, Transaction, let_workers_catch_up

T = TypeVar("T")


async def commit(database: Database, tenant: str, change: Callable[[Transaction], T]) -> T:
    """Returns once the change is committed and the workers have had time to see it."""
    result = await database.write(tenant, change)
    await run_in_threadpool(let_workers_catch_up)
    return result

"""Runs reads that cover a tenant's whole history, without taking the threads that calls depend on."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sqlalchemy import Connection

from tallygate.store import Database, sight

T = TypeVar("T")

#: In each worker, and never more than one of a tenant's.
SCANS_AT_ONCE = 2


class Scans:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._threads = ThreadPoolExecutor(SCANS_AT_ONCE, "scan")
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def run(self, tenant: str, query: Callable[[Connection], T]) -> T:
        whose = sight.current()

        def scan() -> T:
            with self._database.connect(whose) as connection:
                return query(connection)

        async with self._turns[tenant]:
            return await asyncio.get_running_loop().run_in_executor(self._threads, scan)

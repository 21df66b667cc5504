"""Clears rows that are due, a batch at a time so that no tenant's lock is held for long."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from sqlalchemy import Column, ColumnElement, select

from tallygate.store.database import Database
from tallygate.store.transaction import Transaction


async def clear_due(
    database: Database,
    name: Column[str],
    due: ColumnElement[bool],
    clear: Callable[[list[str], Transaction], object],
    batch: int,
) -> None:
    """`clear` gets the `name` of some rows of one tenant. It is called until no row is due."""
    some = select(name.table.c.tenant, name).where(due).limit(batch)
    while found := await database.read(lambda connection: connection.execute(some).all()):
        by_tenant = defaultdict(list)
        for tenant, value in found:
            by_tenant[tenant].append(value)
        for tenant, names in by_tenant.items():
            await database.write(tenant, partial(clear, names))

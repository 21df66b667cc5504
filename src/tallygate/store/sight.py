"""Whose rows PostgreSQL shows. Its row-level security backs the tenant filter that each query has.

A transaction sees its tenant's rows. A read sees those of the tenant that its task is limited to, which
admission sets. Commands, the operator, and the look-up of a credential see every tenant's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sqlalchemy import Connection

from tallygate.core.callers import SYSTEM

#: The policies read this. A session that has not set it sees nothing.
SETTING = "tallygate.tenant"
EVERY_TENANT = "*"
SHOW = f"SELECT set_config('{SETTING}', %s, true)"

_of_task = ContextVar("sight", default=EVERY_TENANT)
current = _of_task.get


def only(tenant: str) -> str:
    """A name that no tenant can have sees nothing."""
    return tenant if tenant.isprintable() and tenant != EVERY_TENANT else ""


def limit_to(tenant: str) -> None:
    """Holds for the rest of this task, and for the tasks that it starts."""
    _of_task.set(EVERY_TENANT if tenant == SYSTEM else only(tenant))


def show(connection: Connection, whose: str) -> None:
    """Holds until the connection's transaction ends."""
    if connection.dialect.name == "postgresql":
        try:
            connection.connection.cursor().execute(SHOW, (whose,))
        except connection.dialect.loaded_dbapi.OperationalError:
            # SQLAlchemy has not seen this, and the pool would try to roll the dead connection back.
            connection.invalidate()
            raise
        connection.info[SETTING] = whose


@contextmanager
def across_tenants(connection: Connection) -> Iterator[None]:
    """For queries that are meant to see or change every tenant's rows."""
    before = connection.info.get(SETTING, "")
    show(connection, EVERY_TENANT)
    yield
    # An error ends the transaction, and the setting with it.
    show(connection, before)

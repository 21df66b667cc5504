"""How a command reaches the store."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from tallygate.app import first_run
from tallygate.app.apply import catch_up
from tallygate.app.installation import Installation
from tallygate.config import ConfigError
from tallygate.core.callers import SYSTEM
from tallygate.identity import tenants
from tallygate.store import Transaction, let_workers_catch_up


def open_for(tenant: str) -> Installation:
    """Fails unless the tenant exists. The config file is read only if the database does not know it."""
    installation = Installation()
    with installation.database.connect() as connection:
        if tenant == SYSTEM or ((known := tenants.find(connection, tenant)) and known.active):
            return installation
    # A removed tenant's record can be read whatever state the file is in.
    with suppress(ConfigError) if known else nullcontext():
        catch_up(installation, with_servers=False)
    if tenant == first_run.DEFAULT_TENANT:
        first_run.make_default_tenant(installation)
    with installation.database.connect() as connection:
        tenants.get(connection, tenant)
    return installation


@contextmanager
def changing(installation: Installation, tenant: str) -> Iterator[Transaction]:
    """A transaction that the running workers have seen by the time it ends."""
    with installation.database.transaction(tenant) as tx:
        yield tx
    let_workers_catch_up()

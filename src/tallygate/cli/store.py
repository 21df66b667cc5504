"""How a command reaches the store."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from tallygate.app import first_run
from tallygate.app.apply import catch_up
from tallygate.app.installation import Installation
from tallygate.cli.mode import require_local
from tallygate.config import ConfigError
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.identity import tenants
from tallygate.store import Database, Home, Transaction, let_workers_catch_up
from tallygate.store.secrets import ROOT_KEY


def open_for(tenant: str) -> Installation:
    """Fails unless the tenant exists. The config file is read only if the database does not know it."""
    require_local("naming a tenant to this command")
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


def is_installed(home: Home) -> bool:
    return (home.path / "secrets" / ROOT_KEY).exists()


def tenant_names() -> list[str]:
    """For completion, which must neither make nor migrate a database."""
    if not is_installed(home := Home.find()):
        return []
    with Database(home.database_url()).connect() as connection:
        return tenants.active_names(connection)


@contextmanager
def changing(installation: Installation, tenant: str) -> Iterator[Transaction]:
    """A transaction that the running workers have seen by the time it ends."""
    with installation.database.transaction(tenant) as tx:
        yield tx
    let_workers_catch_up()


def open_tenant(name: str | None) -> tuple[Installation, str]:
    if name is not None:
        return open_for(name), name
    require_local("acting as the operator")
    installation = Installation()
    with installation.database.connect() as connection:
        active = tenants.active_names(connection)
    if not active:
        hint = (
            "run `tallygate serve`, or for another machine's gateway set TALLYGATE_URL and TALLYGATE_KEY "
            "(for `exec`) or TALLYGATE_ADMIN_KEY"
        )
        raise Refusal("there is no tenant here", hint=hint)
    if len(active) > 1:
        raise Refusal(f"there are {len(active)} tenants", hint="choose one with --tenant")
    return installation, active[0]


def open_applied(tenant: str) -> Installation:
    """With the settings that the config file has now, which `serve` may not have applied yet."""
    installation = open_for(tenant)
    catch_up(installation, with_servers=False)
    return installation

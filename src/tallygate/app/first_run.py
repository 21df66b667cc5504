"""What `serve` does for someone who has written no config yet."""

from collections.abc import Mapping
from importlib.resources import files

from tallygate.app.installation import Installation
from tallygate.config import Config
from tallygate.config.loader import checked
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import COMMAND_LINE, Scope
from tallygate.identity import Grant, NewKey, keys, tenants
from tallygate.store import Transaction, sight

DEFAULT_TENANT = "default"
#: The routes that each vendor's key opens.
_VENDOR_ROUTES = {"openai": "*", "anthropic": "claude-*"}


def vendors(environ: Mapping[str, str]) -> list[str]:
    """A shell may hold the lines that `serve` printed. Those point back here, and do not count."""
    found = ((api, environ.get(f"{api.upper()}_API_KEY", "")) for api in _VENDOR_ROUTES)
    return [api for api, key in found if key.strip() and not key.startswith(keys.PREFIX)]


def config_from(environ: Mapping[str, str]) -> Config:
    """A key goes to the address that its SDK would have sent it to."""
    providers = {
        api: {
            "api": api,
            "api_key": environ[f"{api.upper()}_API_KEY"],
            "base_url": environ.get(f"{api.upper()}_BASE_URL") or None,
        }
        for api in vendors(environ)
    }
    models = {_VENDOR_ROUTES[api]: {"provider": api} for api in providers}
    return checked(Config, {"providers": providers, "models": models})


def make_default_tenant(installation: Installation) -> None:
    """Only where there is no other, and only once: one that the operator removed stays removed."""
    with installation.database.transaction(DEFAULT_TENANT) as tx:
        if not _active(tx) and all(
            one.name.lower() != DEFAULT_TENANT for one in tenants.every(tx.connection)
        ):
            tenants.save(tx, installation.vault, COMMAND_LINE, TenantSettings())


def first_file() -> str:
    """A config file that sends each key where `config_from` does, in whichever shell it was written."""
    return files("tallygate.config").joinpath("template.yaml").read_text()


def first_key(installation: Installation) -> NewKey | None:
    """Makes a key if `default` is the only tenant and has never had one."""
    make_default_tenant(installation)
    with installation.database.transaction(DEFAULT_TENANT) as tx:
        if _active(tx) != [DEFAULT_TENANT] or keys.page(tx.connection, DEFAULT_TENANT, limit=1):
            return None
        grant = Grant(scopes=[Scope.GATEWAY, Scope.MCP, Scope.RUNS], name="first key")
        return installation.keys.create(tx, COMMAND_LINE, grant)


def _active(tx: Transaction) -> list[str]:
    with sight.across_tenants(tx.connection):
        return tenants.active_names(tx.connection)

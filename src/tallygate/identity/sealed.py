"""A tenant's secret settings: those declared with `exclude=True`, which no dump of a section shows.

They are missing from the tenants table, and so from a `Tenant` and from the API. The vault has them.
"""

from collections.abc import Iterable

from pydantic_core import from_json, to_json
from sqlalchemy import Connection

from tallygate.config.fields import Section
from tallygate.config.tenants import TenantSettings
from tallygate.core.jsonio import Json
from tallygate.store import Transaction, Vault

_NAME = "tenant-settings"


def seal(tx: Transaction, vault: Vault, settings: TenantSettings) -> set[str]:
    """Returns the names of the sections whose secrets have changed."""
    text = to_json(_secrets(settings, TenantSettings.model_fields))
    before, after = _stored(tx.connection, vault, tx.tenant), from_json(text)
    if before != after:
        vault.put(tx, _NAME, text)
    return {name for name in before | after if before.get(name) != after.get(name)}


def unseal(connection: Connection, vault: Vault, tenant: str, settings: TenantSettings) -> TenantSettings:
    """The settings with their secrets back in."""
    secrets = _stored(connection, vault, tenant)
    return TenantSettings.model_validate(_merged(settings, secrets)) if secrets else settings


def _stored(connection: Connection, vault: Vault, tenant: str) -> Json:
    stored: Json = from_json(vault.get(connection, tenant, _NAME) or b"{}")
    return stored


def _secrets(section: Section, names: Iterable[str]) -> Json:
    found = {}
    for name in names:
        value = getattr(section, name)
        if type(section).model_fields[name].exclude:
            found[name] = value
        elif isinstance(value, Section):
            found[name] = _secrets(value, type(value).model_fields)
    return {name: value for name, value in found.items() if value}


def _merged(section: Section, secrets: Json) -> Json:
    values = dict(section)
    for name, secret in secrets.items():
        values[name] = _merged(values[name], secret) if isinstance(values[name], Section) else secret
    return values

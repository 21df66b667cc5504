"""Tenants, for the operator alone. No route lets a tenant change its own limits."""

from tallygate.api.endpoints import OPERATOR, Call, Routes
from tallygate.api.keys import KeyRequest
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.config.fields import Name
from tallygate.config.tenants import TenantSettings
from tallygate.identity import NewKey, keys, tenants
from tallygate.identity.tenants import NewTenant, TenantInfo

routes = Routes("/tenants", "tenants", OPERATOR)


@routes("POST", status=201)
async def create_tenant(call: Call, new: NewTenant) -> TenantInfo:
    """Makes a tenant. Needs the operator's key."""
    return (
        await call.write(lambda tx: tenants.create(tx, call.site.vault, call.actor, new), new.name)
    ).info()


@routes("GET")
async def list_tenants(call: Call, limit: Limit = 100, cursor: Cursor = None) -> Page[TenantInfo]:
    """By name, removed ones too. Needs the operator's key."""
    found = await call.read(lambda c: tenants.every(c, after=cursor or "", limit=limit))
    return page_of([tenant.info() for tenant in found], limit, lambda tenant: tenant.name)


@routes("GET", "/{name}")
async def read_tenant(call: Call, name: Name) -> TenantInfo:
    """A tenant's limits and state. Needs the operator's key."""
    return (await call.read(lambda connection: tenants.get(connection, name))).info()


@routes("PATCH", "/{name}")
async def change_tenant(call: Call, name: Name, wanted: TenantSettings) -> TenantInfo:
    """Changes the settings that the body names. Needs the operator's key."""
    changes = {setting: getattr(wanted, setting) for setting in wanted.model_fields_set}
    return (
        await call.commit(lambda tx: tenants.change(tx, call.site.vault, call.actor, changes), name)
    ).info()


@routes("DELETE", "/{name}", status=204)
async def remove_tenant(call: Call, name: Name) -> None:
    """Its keys stop working, and its data stays. Needs the operator's key."""
    await call.commit(lambda tx: tenants.remove(tx, call.actor), name)


@routes("POST", "/{name}/restore")
async def restore_tenant(call: Call, name: Name) -> TenantInfo:
    """Brings a removed tenant back, with its keys. Needs the operator's key."""
    return (await call.commit(lambda tx: tenants.restore(tx, call.site.vault, call.actor), name)).info()


@routes("POST", "/{name}/keys", status=201)
async def create_tenant_key(call: Call, name: Name, wanted: KeyRequest) -> NewKey:
    """Makes a key for a tenant, such as its admin's first. Needs the operator's key."""
    expiry = keys.expiry(wanted.expires)
    return await call.write(lambda tx: call.site.keys.create(tx, call.actor, wanted, expiry), name)

"""Tenants, for the operator alone. No route lets a tenant change its own limits."""

from typing import Annotated

from fastapi import APIRouter

from tallygate.api.access import Holder, require
from tallygate.api.changes import commit
from tallygate.api.keys import KeyRequest
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.config.fields import Name
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.identity import Keys, NewKey, keys, tenants
from tallygate.identity.tenants import NewTenant, TenantInfo
from tallygate.store import Database, Vault


def router(admission: Admission, database: Database, vault: Vault, issuer: Keys) -> APIRouter:
    routes = APIRouter(prefix="/tenants", tags=["tenants"])
    operator = require(admission, Scope.ADMIN, Holder.OPERATOR)

    @routes.post("", status_code=201)
    async def create_tenant(caller: Annotated[Caller, operator], new: NewTenant) -> TenantInfo:
        """Makes a tenant. Needs the operator's key."""
        return (
            await database.write(new.name, lambda tx: tenants.create(tx, vault, caller.actor, new))
        ).info()

    @routes.get("", dependencies=[operator])
    async def list_tenants(limit: Limit = 100, cursor: Cursor = None) -> Page[TenantInfo]:
        """By name, removed ones too. Needs the operator's key."""
        found = await database.read(lambda c: tenants.every(c, after=cursor or "", limit=limit))
        return page_of([tenant.info() for tenant in found], limit, lambda tenant: tenant.name)

    @routes.get("/{name}", dependencies=[operator])
    async def read_tenant(name: Name) -> TenantInfo:
        """A tenant's limits and state. Needs the operator's key."""
        return (await database.read(lambda connection: tenants.get(connection, name))).info()

    @routes.patch("/{name}")
    async def change_tenant(
        caller: Annotated[Caller, operator], name: Name, wanted: TenantSettings
    ) -> TenantInfo:
        """Changes the settings that the body names. Needs the operator's key."""
        changes = {setting: getattr(wanted, setting) for setting in wanted.model_fields_set}
        return (
            await commit(database, name, lambda tx: tenants.change(tx, vault, caller.actor, changes))
        ).info()

    @routes.delete("/{name}", status_code=204)
    async def remove_tenant(caller: Annotated[Caller, operator], name: Name) -> None:
        """Its keys stop working, and its data stays. Needs the operator's key."""
        await commit(database, name, lambda tx: tenants.remove(tx, caller.actor))

    @routes.post("/{name}/restore")
    async def restore_tenant(caller: Annotated[Caller, operator], name: Name) -> TenantInfo:
        """Brings a removed tenant back, with its keys. Needs the operator's key."""
        return (await commit(database, name, lambda tx: tenants.restore(tx, vault, caller.actor))).info()

    @routes.post("/{name}/keys", status_code=201)
    async def create_tenant_key(
        caller: Annotated[Caller, operator], name: Name, wanted: KeyRequest
    ) -> NewKey:
        """Makes a key for a tenant, such as its admin's first. Needs the operator's key."""
        expiry = keys.expiry(wanted.expires)
        return await database.write(name, lambda tx: issuer.create(tx, caller.actor, wanted, expiry))

    return routes

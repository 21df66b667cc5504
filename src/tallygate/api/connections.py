"""A user's own accounts at the servers that act for each user, for an application to manage."""

from typing import Annotated

from fastapi import APIRouter, Body
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from tallygate.api.access import require
from tallygate.api.pages import Page
from tallygate.api.upkeep import Disconnected
from tallygate.core import clock
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.registry import records
from tallygate.store import Database, Vault, let_workers_catch_up
from tallygate.upstreams import Target
from tallygate.upstreams.credentials import Connections
from tallygate.upstreams.credentials.connecting import FLOW_SECONDS, is_per_user, own_user


class Connection(BaseModel):
    server: str
    connected_at: str | None


class SignIn(BaseModel):
    authorize_url: str
    expires_in: int = FLOW_SECONDS


class Targets:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database = database
        self._vault = vault

    async def get(self, tenant: str, name: str) -> Target:
        return (await self._database.read(lambda c: records.get(c, self._vault, tenant, name))).server.target

    async def per_user(self, tenant: str) -> dict[str, Target]:
        found = await self._database.read(lambda connection: records.every(connection, self._vault, tenant))
        return {name: r.server.target for name, r in found.items() if is_per_user(r.server.target)}


def router(admission: Admission, targets: Targets, connections: Connections) -> APIRouter:
    routes = APIRouter(prefix="/connections", tags=["credentials"])
    user = require(admission, Scope.MCP)

    async def described(target: Target, caller: Caller) -> Connection:
        moment = await connections.connected_at(target, caller.user)
        return Connection(server=target.name, connected_at=clock.iso(moment) if moment else None)

    @routes.get("")
    async def list_connections(caller: Annotated[Caller, user]) -> Page[Connection]:
        """The servers that use each user's own account, and since when the caller's is connected."""
        found = await targets.per_user(caller.tenant)
        return Page(items=[await described(target, caller) for target in found.values()])

    @routes.post("/{server}", status_code=201)
    async def begin_connection(caller: Annotated[Caller, user], server: str) -> SignIn:
        """Gives the page where the user consents. They are then shown a code to confirm with."""
        return SignIn(authorize_url=await connections.begin(await targets.get(caller.tenant, server), caller))

    @routes.post("/{server}/confirm")
    async def confirm_connection(
        caller: Annotated[Caller, user], server: str, code: Annotated[str, Body(embed=True, max_length=100)]
    ) -> Connection:
        """Connects the account, if the caller's user is the one who began."""
        target = await targets.get(caller.tenant, server)
        await connections.confirm(target, caller, code)
        await run_in_threadpool(let_workers_catch_up)
        return await described(target, caller)

    @routes.delete("/{server}")
    async def disconnect(caller: Annotated[Caller, user], server: str) -> Disconnected:
        """Deletes the caller's tokens, and asks the provider to revoke them."""
        target = await targets.get(caller.tenant, server)
        revoked = await connections.disconnect(target, caller.actor, own_user(caller))
        await run_in_threadpool(let_workers_catch_up)
        return Disconnected(revoked_at_provider=revoked)

    return routes

"""Kill switches of the caller's tenant. The operator's key sets them for all tenants at once."""

from typing import Annotated

from fastapi import APIRouter

from tallygate import switches
from tallygate.api.access import Holder, require
from tallygate.api.changes import commit
from tallygate.api.pages import Page
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.store import Database, Transaction
from tallygate.switches import Kind, Order, Resolve, Switch


def router(admission: Admission, database: Database, resolve: Resolve) -> APIRouter:
    routes = APIRouter(prefix="/switches", tags=["switches"])
    admin = require(admission, Scope.ADMIN, Holder.EITHER)

    @routes.get("")
    async def list_switches(caller: Annotated[Caller, admin]) -> Page[Switch]:
        """The switches that apply to the caller's tenant, the operator's included."""
        return Page(items=await database.read(lambda connection: switches.listing(connection, caller.tenant)))

    @routes.post("", status_code=201)
    async def stop(caller: Annotated[Caller, admin], order: Order) -> Switch:
        """Sets a switch."""

        def change(tx: Transaction) -> Switch:
            target = resolve(tx, order.kind, order.target)
            return switches.stop(tx, caller.actor, order.kind, target, order.reason)

        return await commit(database, caller.tenant, change)

    @routes.delete("/{kind}", status_code=204)
    async def resume(caller: Annotated[Caller, admin], kind: Kind, target: str = "") -> None:
        """Lifts a switch. A tenant's admin cannot lift the operator's."""

        def change(tx: Transaction) -> None:
            switches.resume(tx, caller.actor, kind, switches.as_stored(tx, resolve, kind, target))

        await commit(database, caller.tenant, change)

    return routes

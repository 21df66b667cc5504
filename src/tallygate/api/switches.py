"""Kill switches of the caller's tenant. The operator's key sets them for all tenants at once."""

from tallygate import switches
from tallygate.api.endpoints import ADMIN_OR_OPERATOR, Call, Routes
from tallygate.api.pages import Page
from tallygate.core.callers import SYSTEM
from tallygate.store import Transaction
from tallygate.switches import Kind, Order, Switch

routes = Routes("/switches", "switches", ADMIN_OR_OPERATOR)


@routes("GET")
async def list_switches(call: Call) -> Page[Switch]:
    """The switches that apply to the caller's tenant, the operator's included."""
    whose = None if call.is_local and call.tenant == SYSTEM else call.tenant
    return Page(items=await call.read(lambda connection: switches.listing(connection, whose)))


@routes("POST", needs=routes.needs._replace(stops=True), status=201)
async def stop(call: Call, order: Order) -> Switch:
    """Sets a switch."""
    # It is slow for a command to load, so that is done outside the transaction, and only if needed.
    resolve = call.site.resolve if order.target else None

    def change(tx: Transaction) -> Switch:
        target = resolve(tx, order.kind, order.target) if resolve else ""
        return switches.stop(tx, call.actor, order.kind, target, order.reason)

    return await call.commit(change)


@routes("DELETE", "/{kind}", status=204)
async def resume(call: Call, kind: Kind, target: str = "") -> None:
    """Lifts a switch. A tenant's admin cannot lift the operator's."""
    resolve = call.site.resolve
    await call.commit(
        lambda tx: switches.resume(tx, call.actor, kind, switches.as_stored(tx, resolve, kind, target))
    )

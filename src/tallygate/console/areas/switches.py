"""Kill switches. In the gateway's own tenant the operator sets them for all tenants at once."""

from starlette.responses import Response

from tallygate import switches
from tallygate.config.loader import checked
from tallygate.console.area import Area
from tallygate.console.visit import Visit
from tallygate.core.callers import Scope
from tallygate.core.errors import Refusal, quoted
from tallygate.store import Transaction
from tallygate.switches import Kind, Order

area = Area("switches", [Scope.ADMIN], "operate", 50, "M8 1.5v6M4.8 3.8a5.5 5.5 0 1 0 6.4 0", system=True)


@area.get("")
async def listing(visit: Visit) -> Response:
    found = await visit.read(lambda db: switches.listing(db, visit.tenant))
    shown, following = visit.window(found[::-1])
    return await visit.page("switches/list", switches=shown, following=following, kinds=list(Kind))


@area.post("", again=listing)
async def stop(visit: Visit) -> Response:
    order = checked(Order, visit.form.filled("kind", "target", "reason"))

    def change(tx: Transaction) -> None:
        target = visit.services.switch_target(tx, order.kind, order.target)
        switches.stop(tx, visit.caller.actor, order.kind, target, order.reason)

    await visit.write(change)
    return visit.done("switches.done.stopped", "switches")


@area.post("/resume", again=listing)
async def resume(visit: Visit) -> Response:
    """The form has the target as it is stored."""
    kind, target = visit.form.text("stopped"), visit.form.get("name", "")
    if kind not in set(Kind):
        raise Refusal(f"{quoted(kind)} is no kind of switch")
    await visit.write(lambda tx: switches.resume(tx, visit.caller.actor, Kind(kind), target))
    return visit.done("switches.done.resumed", "switches")

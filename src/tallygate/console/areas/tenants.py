"""Every tenant, for the operator."""

from sqlalchemy import Connection
from starlette.responses import Response

from tallygate.budget import accounts
from tallygate.config.loader import checked
from tallygate.console.area import Area
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core.callers import SYSTEM, Scope
from tallygate.identity import tenants

area = Area(
    "tenants",
    [Scope.ADMIN],
    "manage",
    10,
    "M2.5 14V2h7v12M9.5 6h4v8M1.5 14h13M5 5h2M5 8h2M5 11h2",
    system=True,
    operator_only=True,
)


@area.get("")
async def listing(visit: Visit, **_path: str) -> Response:
    def read(connection: Connection) -> list[tuple[tenants.Tenant, accounts.Account]]:
        found = tenants.every(connection, after=visit.query.text("cursor"), limit=PAGE_SIZE)
        return [(tenant, accounts.read(connection, tenant.name)) for tenant in found]

    return await visit.page("tenants/list", tenants=await visit.read(read))


@area.post("", again=listing)
async def create(visit: Visit) -> Response:
    new = checked(tenants.NewTenant, visit.form.filled("name", "monthly_budget"))
    await visit.write(lambda tx: tenants.create(tx, visit.services.vault, visit.caller.actor, new), new.name)
    return visit.done("tenants.done.created", "overview", tenant=new.name)


@area.post("/{name}/remove", again=listing)
async def remove(visit: Visit, name: str) -> Response:
    await visit.write(lambda tx: tenants.remove(tx, visit.caller.actor), name)
    return visit.done("tenants.done.removed", "tenants", tenant=SYSTEM)


@area.post("/{name}/restore", again=listing)
async def restore(visit: Visit, name: str) -> Response:
    await visit.write(lambda tx: tenants.restore(tx, visit.services.vault, visit.caller.actor), name)
    return visit.done("tenants.done.restored", "tenants")

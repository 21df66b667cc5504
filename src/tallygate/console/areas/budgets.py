"""A tenant's caps. Its admin reads them, and only the operator changes them."""

from starlette.responses import Response

from tallygate.budget import accounts
from tallygate.console.area import Area
from tallygate.console.visit import Visit
from tallygate.core.callers import Scope
from tallygate.core.errors import Forbidden
from tallygate.identity import tenants

area = Area("budgets", [Scope.ADMIN], "manage", 30, "M2 4h12v9H2zM2 4l9-2v2M10.5 8.5h1")


@area.get("")
async def show(visit: Visit) -> Response:
    tenant = await visit.read(lambda db: tenants.get(db, visit.tenant))
    account = await visit.read(lambda db: accounts.read(db, visit.tenant))
    currency = (await visit.services.deployment()).currency
    return await visit.page("budgets/show", tenant=tenant, account=account, currency=currency)


@area.post("", again=show)
async def change(visit: Visit) -> Response:
    if not visit.is_operator:
        raise Forbidden("only the operator can change a tenant's limits", code="wrong_key_holder")
    wanted = visit.form.filled("monthly_budget", "hourly_fraction", "spend_guard")
    if (rate := visit.form.number("requests_per_minute")) is not None:
        wanted["requests_per_minute"] = rate
    await visit.write(lambda tx: tenants.change(tx, visit.services.vault, visit.caller.actor, wanted))
    return visit.done("budgets.done.saved", "budgets")

"""The alerts of the caller's tenant."""

from typing import Annotated

from pydantic import Field

from tallygate import alerts
from tallygate.api.endpoints import ADMIN_OR_OPERATOR, Call, Routes
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.core.callers import SYSTEM

routes = Routes("/alerts", "alerts", ADMIN_OR_OPERATOR)

OnlyOpen = Annotated[bool, Field(description="Only those not yet acknowledged.")]


@routes("GET")
async def list_alerts(
    call: Call, limit: Limit = 100, cursor: Cursor = None, open: OnlyOpen = False
) -> Page[alerts.Alert]:
    """Newest first. The operator's key gets every tenant's."""
    found = await call.read(
        lambda c: alerts.page(c, _whose(call), before=cursor, limit=limit, only_open=open)
    )
    return page_of(found, limit, lambda alert: alert.id)


@routes("POST", "/{alert_id}/acknowledge")
async def acknowledge_alert(call: Call, alert_id: str) -> alerts.Alert:
    """Records who saw it, and when. Doing so again changes nothing."""
    alert = await call.read(lambda connection: alerts.get(connection, _whose(call), alert_id))
    return await call.write(lambda tx: alerts.acknowledge(tx, call.actor, alert_id), alert.tenant)


def _whose(call: Call) -> str | None:
    return None if call.tenant == SYSTEM else call.tenant

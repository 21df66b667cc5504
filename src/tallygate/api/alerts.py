"""The alerts of the caller's tenant."""

from typing import Annotated

from fastapi import APIRouter, Query

from tallygate import alerts
from tallygate.api.access import Holder, require
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.core.callers import SYSTEM, Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.store import Database

OnlyOpen = Annotated[bool, Query(alias="open", description="Only those not yet acknowledged.")]


def router(admission: Admission, database: Database) -> APIRouter:
    routes = APIRouter(prefix="/alerts", tags=["alerts"])
    admin = require(admission, Scope.ADMIN, Holder.EITHER)

    @routes.get("")
    async def list_alerts(
        caller: Annotated[Caller, admin],
        limit: Limit = 100,
        cursor: Cursor = None,
        only_open: OnlyOpen = False,
    ) -> Page[alerts.Alert]:
        """Newest first. The operator's key gets every tenant's."""
        found = await database.read(
            lambda c: alerts.page(c, _whose(caller), before=cursor, limit=limit, only_open=only_open)
        )
        return page_of(found, limit, lambda alert: alert.id)

    @routes.post("/{alert_id}/acknowledge")
    async def acknowledge_alert(caller: Annotated[Caller, admin], alert_id: str) -> alerts.Alert:
        """Records who saw it, and when. Doing so again changes nothing."""
        alert = await database.read(lambda connection: alerts.get(connection, _whose(caller), alert_id))
        return await database.write(alert.tenant, lambda tx: alerts.acknowledge(tx, caller.actor, alert_id))

    return routes


def _whose(caller: Caller) -> str | None:
    return None if caller.tenant == SYSTEM else caller.tenant

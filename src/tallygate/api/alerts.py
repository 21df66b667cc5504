"""The alerts of the caller's tenant."""

from typing import Annotated

from fastapi import APIRouter

from tallygate import alerts
from tallygate.api.access import Holder, require
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.core.callers import SYSTEM, Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.store import Database


def router(admission: Admission, database: Database) -> APIRouter:
    routes = APIRouter(prefix="/alerts", tags=["alerts"])
    admin = require(admission, Scope.ADMIN, Holder.EITHER)

    @routes.get("")
    async def list_alerts(
        caller: Annotated[Caller, admin], limit: Limit = 100, cursor: Cursor = None
    ) -> Page[alerts.Alert]:
        """Newest first. The operator's key gets every tenant's."""
        tenant = None if caller.tenant == SYSTEM else caller.tenant
        found = await database.read(lambda c: alerts.page(c, tenant, before=cursor, limit=limit))
        return page_of(found, limit, lambda alert: alert.id)

    return routes

"""Whether the caller's tenant is only observed. Only the operator's command line can change that."""

from typing import Annotated

from fastapi import APIRouter

from tallygate import observing
from tallygate.api.access import Holder, require
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.store import Database


def router(admission: Admission, database: Database) -> APIRouter:
    routes = APIRouter(tags=["policy"])
    admin = require(admission, Scope.ADMIN, Holder.TENANT)

    @routes.get("/observe")
    async def observe_status(caller: Annotated[Caller, admin]) -> observing.Status:
        """While `observing` is true, flow and policy record what they would stop, and let it through."""
        return await database.read(lambda connection: observing.status(connection, caller.tenant))

    return routes

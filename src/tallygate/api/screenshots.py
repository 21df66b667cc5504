"""What a tenant's browsers saw, for its reviewers."""

from typing import Annotated

from fastapi import APIRouter, Response

from tallygate.api.access import require
from tallygate.api.operations import check_reviewer
from tallygate.browser import screenshots
from tallygate.core.callers import Caller, Scope
from tallygate.core.labels import Trust
from tallygate.doors.admission import Admission
from tallygate.store import Database, Payloads, Transaction

_HEADERS = {
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    "x-tallygate-trust": Trust.UNTRUSTED.value,
}


def router(admission: Admission, database: Database, payloads: Payloads) -> APIRouter:
    routes = APIRouter(prefix="/screenshots", tags=["browser"])

    @routes.get("/{screenshot_id}", response_class=Response)
    async def get_screenshot(
        caller: Annotated[Caller, require(admission, Scope.APPROVE)], screenshot_id: str
    ) -> Response:
        """The PNG that an agent got. Each view is audited."""

        def view(tx: Transaction) -> bytes:
            check_reviewer(tx.connection, caller)
            return screenshots.view(tx, payloads, caller, screenshot_id)

        return Response(await database.write(caller.tenant, view), media_type="image/png", headers=_HEADERS)

    return routes

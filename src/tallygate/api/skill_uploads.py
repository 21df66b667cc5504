"""Takes in a tenant's skills."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Request

from tallygate.api.access import require
from tallygate.api.intake import UPLOAD
from tallygate.api.queues import Queues
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.skills import loading
from tallygate.skills.intake import Intake
from tallygate.skills.review import Review, review


def router(admission: Admission, intake: Intake) -> APIRouter:
    routes, uploads = APIRouter(prefix="/skills", tags=["skills"]), Queues("skills")

    @routes.post("", status_code=201, openapi_extra=UPLOAD)
    async def add_skill(
        caller: Annotated[Caller, require(admission, Scope.ADMIN)], request: Request
    ) -> Review:
        """The body is a zip or a tar.gz. The skill is scanned, and waits in quarantine."""
        async with uploads.of(caller.tenant):
            bundle = await asyncio.to_thread(loading.unpack, await request.body())
            return await review(intake.database, *await intake.add(caller.tenant, caller.actor, bundle))

    return routes

"""A tenant's skills, for its admin. Listing, approving and rolling back are under `/registry`."""

import asyncio
from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter, Request, Response

from tallygate.api.access import require
from tallygate.api.changes import commit
from tallygate.api.intake import UPLOAD
from tallygate.api.registry import Number
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.registry import Artifact, Kind
from tallygate.skills import archives, loading, records, review
from tallygate.skills.intake import Intake
from tallygate.skills.review import Review


def router(admission: Admission, intake: Intake) -> APIRouter:
    routes = APIRouter(prefix="/skills", tags=["skills"])
    admin, database = require(admission, Scope.ADMIN), intake.database
    # A tenant's uploads are read one at a time, so that those in line hold no memory.
    turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @routes.post("", status_code=201, openapi_extra=UPLOAD)
    async def add_skill(caller: Annotated[Caller, admin], request: Request) -> Review:
        """The body is a zip or a tar.gz. The skill is scanned, and waits in quarantine."""
        async with turns[caller.tenant]:
            bundle = await asyncio.to_thread(loading.unpack, await request.body())
            return await review.review(database, *await intake.add(caller.tenant, caller.actor, bundle))

    @routes.get("/{name}")
    async def review_skill(caller: Annotated[Caller, admin], name: str, version: Number = None) -> Review:
        """A version's findings and changed text. Default: the one that waits, else the newest in force."""
        return await review.review(database, Artifact(caller.tenant, Kind.SKILL, name), version)

    @routes.get("/{name}/archive", response_class=Response)
    async def download_skill(caller: Annotated[Caller, admin], name: str, version: Number = None) -> Response:
        """A zip of a version's files. Default: the approved one."""
        artifact = Artifact(caller.tenant, Kind.SKILL, name)
        bundle = await review.files_of(database, artifact, version)
        return Response(
            await asyncio.to_thread(archives.pack, name, bundle.files), media_type="application/zip"
        )

    @routes.delete("/{name}", status_code=204, response_class=Response)
    async def remove_skill(caller: Annotated[Caller, admin], name: str) -> None:
        """Withdraws it, and deletes the files of all its versions."""
        artifact = Artifact(caller.tenant, Kind.SKILL, name)
        await commit(database, caller.tenant, lambda tx: records.remove(tx, caller.actor, artifact))

    return routes

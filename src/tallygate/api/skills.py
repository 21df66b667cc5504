"""A tenant's skills, for its admin. Listing, approving and rolling back are under `/registry`."""

import asyncio
from io import BytesIO

from pydantic import BaseModel
from sqlalchemy import Connection

from tallygate.api.endpoints import ADMIN, Call, Routes, Zip
from tallygate.api.registry import Number
from tallygate.core.errors import Conflict
from tallygate.registry import Artifact, Kind
from tallygate.skills import archives, records, review
from tallygate.skills.shelf import runner_of

routes = Routes("/skills/{name}", "skills", ADMIN)


class Release(BaseModel):
    version: int
    #: SHA-256, by path.
    hashes: dict[str, str]
    #: Those of each recent version that a client may have a copy of.
    earlier: list[dict[str, str]]
    #: The hub's tool that runs its scripts, if it has any.
    runner: str | None


@routes("GET")
async def review_skill(call: Call, name: str, version: Number = None) -> review.Review:
    """A version's findings and changed text. Default: the one that waits, else the newest in force."""
    return await review.review(call.site.database, Artifact(call.tenant, Kind.SKILL, name), version)


@routes("DELETE", status=204)
async def remove_skill(call: Call, name: str) -> None:
    """Withdraws it, and deletes the files of all its versions."""
    await call.commit(lambda tx: records.remove(tx, call.actor, Artifact(call.tenant, Kind.SKILL, name)))


@routes("GET", "/archive")
async def download_skill(call: Call, name: str, version: Number = None) -> Zip:
    """A zip of a version's files. Default: the approved one."""
    bundle = await review.files_of(call.site.database, Artifact(call.tenant, Kind.SKILL, name), version)
    return Zip(BytesIO(await asyncio.to_thread(archives.pack, name, bundle.files)))


@routes("GET", "/release")
async def read_release(call: Call, name: str) -> Release:
    """The hashes of the approved version, and of those before it."""
    artifact = Artifact(call.tenant, Kind.SKILL, name)

    def read(connection: Connection) -> Release:
        version = review.chosen(connection, artifact)
        return Release(
            version=version.number,
            hashes=dict(records.hashes_of(version)),
            earlier=list(map(dict, records.once_approved(connection, artifact))),
            runner=runner_of(version),
        )

    return await call.read(read)


@routes("POST", "/export")
async def export_skill(call: Call, name: str, version: int) -> Zip:
    """A zip of the approved version, if it is still that one. The export is recorded."""
    artifact = Artifact(call.tenant, Kind.SKILL, name)
    approved = await call.read(lambda connection: review.chosen(connection, artifact))
    if approved.number != version:
        raise Conflict(f"the approved version is {approved.number}", hint="try again")
    bundle = await records.load(call.site.database, artifact, approved)
    await call.write(lambda tx: artifact.audit(tx, call.actor, "export", approved))
    return Zip(BytesIO(await asyncio.to_thread(archives.pack, name, bundle.files)))

"""Documents and snapshots, for a tenant's admins and reviewers."""

from functools import partial
from typing import Annotated

from pydantic import Field

from tallygate.api import operations
from tallygate.api.endpoints import ADMIN, Call, Needs, Routes, Sent
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.config.fields import Section
from tallygate.core.callers import Scope
from tallygate.knowledge import documents, publishing, purge, reviewers, snapshots, views
from tallygate.knowledge.access import Access, Line, settings_of
from tallygate.knowledge.uploads import Upload

_MAX_VERSION = 2**31 - 1
_REVIEWER = Needs(Scope.APPROVE)

routes = Routes("/knowledge", "knowledge", ADMIN)


class Publication(Section):
    version: int = Field(ge=1, le=_MAX_VERSION)
    """The version that was reviewed."""
    accept_findings: bool = False
    """Needed for a version that has findings."""


class NewSnapshot(Section):
    note: Line | None = None
    """What it is for."""


class UploadRules(Section):
    max_file_megabytes: float
    takes_signatures: bool


@routes("GET", "/upload-rules")
async def read_upload_rules(call: Call) -> UploadRules:
    """What a client can check before it sends a file."""
    settings = settings_of(await call.site.settings(call.tenant))
    return UploadRules(
        max_file_megabytes=settings.max_file_megabytes, takes_signatures=bool(settings.signing_keys)
    )


@routes("POST", "/documents", status=201)
async def add_document(call: Call, upload: Upload, file: Sent) -> views.Version:
    """The body is the file. The same file again changes nothing."""
    settings = settings_of(await call.site.settings(call.tenant))
    base = await call.site.knowledge(settings)
    async with call.site.uploads.of(call.tenant):
        return await base.add(call.caller, settings, upload, await file.body())


@routes("GET", "/documents")
async def list_documents(call: Call, limit: Limit = 100, cursor: Cursor = None) -> Page[views.Document]:
    """All of the tenant's, oldest first."""
    found = await call.read(lambda db: views.page(db, call.tenant, after=cursor, limit=limit))
    return page_of(found, limit, lambda document: document.id)


@routes("GET", "/documents/{document_id}")
async def show_document(call: Call, document_id: str) -> views.History:
    """Who may read it, and its versions with their findings."""
    return await call.read(lambda db: views.history(db, call.tenant, document_id))


@routes("GET", "/documents/{document_id}/versions/{number}", _REVIEWER)
async def read_version(call: Call, document_id: str, number: Annotated[int, Field(ge=1)]) -> views.Content:
    """Its findings and passages: to review them, or to copy them to a vector store."""
    await _check_reviewer(call)
    return await call.read(lambda db: reviewers.content(db, call.caller, document_id, number))


@routes("POST", "/documents/{document_id}/publish", _REVIEWER)
async def publish_version(call: Call, document_id: str, wanted: Publication) -> views.Version:
    """Makes this the version that is found."""
    await _check_reviewer(call)
    publish = partial(reviewers.publish, accept_findings=wanted.accept_findings)
    return await call.write(lambda tx: publish(tx, call.caller, document_id, wanted.version))


@routes("POST", "/documents/{document_id}/withdraw")
async def withdraw_document(call: Call, document_id: str) -> views.Document:
    """Takes it out of search, and keeps its versions."""
    return await call.write(lambda tx: publishing.withdraw(tx, call.actor, document_id))


@routes("PATCH", "/documents/{document_id}")
async def change_access(call: Call, document_id: str, access: Access) -> views.Document:
    """Changes who may read it."""
    return await call.write(lambda tx: documents.set_access(tx, call.actor, document_id, access))


@routes("DELETE", "/documents/{document_id}", status=204)
async def delete_document(call: Call, document_id: str) -> None:
    """Deletes all its versions, from snapshots too."""
    await call.commit(lambda tx: purge.document(tx, call.actor, document_id))


@routes("POST", "/snapshots", status=201)
async def take_snapshot(call: Call, new: NewSnapshot) -> snapshots.Snapshot:
    """Notes which version of each document is published."""
    return await call.write(lambda tx: snapshots.take(tx, call.actor, new.note or ""))


@routes("GET", "/snapshots")
async def list_snapshots(call: Call) -> Page[snapshots.Snapshot]:
    """Newest first."""
    return Page(items=await call.read(lambda connection: snapshots.listing(connection, call.tenant)))


@routes("POST", "/snapshots/{snapshot_id}/rollback")
async def roll_back(call: Call, snapshot_id: str) -> snapshots.Rollback:
    """Publishes what was published then, and withdraws the rest."""
    return await call.write(lambda tx: snapshots.roll_back(tx, call.actor, snapshot_id))


@routes("DELETE", "/snapshots/{snapshot_id}", status=204)
async def delete_snapshot(call: Call, snapshot_id: str) -> None:
    """The documents stay as they are."""
    await call.write(lambda tx: snapshots.remove(tx, call.actor, snapshot_id))


async def _check_reviewer(call: Call) -> None:
    """A user may hold the scope only to confirm their own calls."""
    await call.read(lambda connection: operations.check_reviewer(connection, call.caller))

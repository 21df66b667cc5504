"""Documents and snapshots, for a tenant's admins and reviewers."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request
from pydantic import Field

from tallygate.api import operations
from tallygate.api.access import require
from tallygate.api.intake import UPLOAD
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.config.fields import Section
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import OverLimit
from tallygate.doors.admission import Admission
from tallygate.knowledge import documents, publishing, purge, reviewers, snapshots, views
from tallygate.knowledge.access import Access, Line, settings_of
from tallygate.knowledge.service import KnowledgeBase
from tallygate.knowledge.uploads import Upload

#: Of one tenant, in each worker.
MAX_WAITING_UPLOADS = 100
_MAX_VERSION = 2**31 - 1


class Publication(Section):
    version: int = Field(ge=1, le=_MAX_VERSION)
    """The version that was reviewed."""
    accept_findings: bool = False
    """Needed for a version that has findings."""


class NewSnapshot(Section):
    note: Line | None = None
    """What it is for."""


class _Turns:
    """A tenant's files are taken one at a time, so that those in line hold no memory."""

    def __init__(self) -> None:
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._waiting: Counter[str] = Counter()

    @asynccontextmanager
    async def of(self, tenant: str) -> AsyncIterator[None]:
        if self._waiting[tenant] >= MAX_WAITING_UPLOADS:
            raise OverLimit(f"{MAX_WAITING_UPLOADS} files are waiting already", retry_after=5)
        self._waiting[tenant] += 1
        try:
            async with self._locks[tenant]:
                yield
        finally:
            self._waiting[tenant] -= 1


def document_routes(admission: Admission, base: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/knowledge/documents", tags=["knowledge"])
    admin, reviewer = require(admission, Scope.ADMIN), require(admission, Scope.APPROVE)
    database, turns = base.database, _Turns()

    async def check_reviewer(caller: Caller) -> None:
        """A user may hold the scope only to confirm their own calls."""
        await database.read(lambda connection: operations.check_reviewer(connection, caller))

    @routes.post("", status_code=201, openapi_extra=UPLOAD)
    async def add_document(
        caller: Annotated[Caller, admin], upload: Annotated[Upload, Query()], request: Request
    ) -> views.Version:
        """The body is the file. The same file again changes nothing."""
        settings = settings_of((await admission.tenants.active(caller.tenant)).settings)
        async with turns.of(caller.tenant):
            return await base.add(caller, settings, upload, await request.body())

    @routes.get("")
    async def list_documents(
        caller: Annotated[Caller, admin], limit: Limit = 100, cursor: Cursor = None
    ) -> Page[views.Document]:
        """All of the tenant's, oldest first."""
        found = await database.read(lambda db: views.page(db, caller.tenant, after=cursor, limit=limit))
        return page_of(found, limit, lambda document: document.id)

    @routes.get("/{document_id}")
    async def show_document(caller: Annotated[Caller, admin], document_id: str) -> views.History:
        """Who may read it, and its versions with their findings."""
        return await database.read(lambda db: views.history(db, caller.tenant, document_id))

    @routes.get("/{document_id}/versions/{number}")
    async def read_version(
        caller: Annotated[Caller, reviewer], document_id: str, number: Annotated[int, Path(ge=1)]
    ) -> views.Content:
        """Its findings and passages: to review them, or to copy them to a vector store."""
        await check_reviewer(caller)
        return await database.read(lambda db: reviewers.content(db, caller, document_id, number))

    @routes.post("/{document_id}/publish")
    async def publish_version(
        caller: Annotated[Caller, reviewer], document_id: str, wanted: Publication
    ) -> views.Version:
        """Makes this the version that is found."""
        await check_reviewer(caller)
        publish = partial(reviewers.publish, accept_findings=wanted.accept_findings)
        return await database.write(
            caller.tenant, lambda tx: publish(tx, caller, document_id, wanted.version)
        )

    @routes.post("/{document_id}/withdraw")
    async def withdraw_document(caller: Annotated[Caller, admin], document_id: str) -> views.Document:
        """Takes it out of search, and keeps its versions."""
        return await database.write(
            caller.tenant, lambda tx: publishing.withdraw(tx, caller.actor, document_id)
        )

    @routes.patch("/{document_id}")
    async def change_access(
        caller: Annotated[Caller, admin], document_id: str, access: Access
    ) -> views.Document:
        """Changes who may read it."""
        return await database.write(
            caller.tenant, lambda tx: documents.set_access(tx, caller.actor, document_id, access)
        )

    @routes.delete("/{document_id}", status_code=204)
    async def delete_document(caller: Annotated[Caller, admin], document_id: str) -> None:
        """Deletes all its versions, from snapshots too."""
        await database.write(caller.tenant, lambda tx: purge.document(tx, caller.actor, document_id))

    return routes


def snapshot_routes(admission: Admission, base: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/knowledge/snapshots", tags=["knowledge"])
    admin, database = require(admission, Scope.ADMIN), base.database

    @routes.post("", status_code=201)
    async def take_snapshot(caller: Annotated[Caller, admin], new: NewSnapshot) -> snapshots.Snapshot:
        """Notes which version of each document is published."""
        return await database.write(
            caller.tenant, lambda tx: snapshots.take(tx, caller.actor, new.note or "")
        )

    @routes.get("")
    async def list_snapshots(caller: Annotated[Caller, admin]) -> Page[snapshots.Snapshot]:
        """Newest first."""
        return Page(
            items=await database.read(lambda connection: snapshots.listing(connection, caller.tenant))
        )

    @routes.post("/{snapshot_id}/rollback")
    async def roll_back(caller: Annotated[Caller, admin], snapshot_id: str) -> snapshots.Rollback:
        """Publishes what was published then, and withdraws the rest."""
        return await database.write(
            caller.tenant, lambda tx: snapshots.roll_back(tx, caller.actor, snapshot_id)
        )

    @routes.delete("/{snapshot_id}", status_code=204)
    async def delete_snapshot(caller: Annotated[Caller, admin], snapshot_id: str) -> None:
        """The documents stay as they are."""
        await database.write(caller.tenant, lambda tx: snapshots.remove(tx, caller.actor, snapshot_id))

    return routes

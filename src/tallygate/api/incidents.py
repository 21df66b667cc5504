"""The incidents of the caller's tenant, and the response to them."""

import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import IO, Annotated, TypeVar

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse, Response, StreamingResponse
from sqlalchemy import Connection

from tallygate.api.access import Holder, require
from tallygate.api.changes import commit
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.api.scans import Scans
from tallygate.config.fields import Section
from tallygate.core import jsonio
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.identity import Keys
from tallygate.identity.keys import NewKey
from tallygate.incident import (
    Affected,
    Archivist,
    Containment,
    Credentials,
    Entry,
    Impact,
    Incident,
    Note,
    Opening,
    Recorder,
    Subject,
    Wanted,
    assess,
    containment,
    effects,
    evidence,
    impact,
    poison,
    postmortem,
    records,
    recovery,
    regressions,
)
from tallygate.store import Database
from tallygate.switches import Resolve

T = TypeVar("T")

_CHUNK_BYTES = 2**16


class Purge(Section):
    """What goes besides all that came from the incident's source."""

    runs: bool = False
    """The affected runs' notes, conversations and requests."""


@dataclass(frozen=True)
class Desk:
    database: Database
    scans: Scans
    archivist: Archivist
    keys: Keys
    resolve: Resolve
    erase: poison.Erase

    async def scan(self, caller: Caller, incident_id: str, read: Callable[[Connection, Incident], T]) -> T:
        return await self.scans.run(
            caller.tenant, lambda c: read(c, records.get(c, caller.tenant, incident_id))
        )

    async def study(self, caller: Caller, incident_id: str, read: Callable[[Connection, Impact], T]) -> T:
        return await self.scan(caller, incident_id, lambda c, incident: read(c, assess(c, incident)))

    async def change(self, caller: Caller, step: Callable[..., T], *arguments: object) -> T:
        return await commit(self.database, caller.tenant, lambda tx: step(tx, caller.actor, *arguments))


def router(admission: Admission, desk: Desk) -> APIRouter:
    routes, admin = APIRouter(prefix="/incidents", tags=["incidents"]), require(admission, Scope.ADMIN)
    _add_record(routes, admin, require(admission, Scope.ADMIN, Holder.OPERATOR), desk)
    _add_response(routes, admin, desk)
    _add_recovery(routes, admin, desk)
    return routes


def _add_record(routes: APIRouter, admin: object, operator: object, desk: Desk) -> None:
    @routes.post("", status_code=201)
    async def open_incident(caller: Annotated[Caller, admin], wanted: Opening) -> Incident:
        """Acknowledges the alert that it is opened from."""
        return await desk.change(caller, records.open_incident, wanted)

    @routes.get("")
    async def list_incidents(
        caller: Annotated[Caller, admin], limit: Limit = 100, cursor: Cursor = None
    ) -> Page[Incident]:
        """Newest first."""
        found = await desk.database.read(lambda c: records.page(c, caller.tenant, before=cursor, limit=limit))
        return page_of(found, limit, lambda incident: incident.id)

    @routes.get("/{incident_id}")
    async def show_incident(caller: Annotated[Caller, admin], incident_id: str) -> records.Story:
        """With its timeline, and when it reached each milestone."""
        return await desk.database.read(
            lambda c: records.story(c, records.get(c, caller.tenant, incident_id))
        )

    @routes.put("/{incident_id}/subject")
    async def rescope_incident(
        caller: Annotated[Caller, admin], incident_id: str, wanted: Subject
    ) -> Incident:
        """Replaces what it is about."""
        return await desk.change(caller, records.rescope, incident_id, wanted)

    @routes.post("/{incident_id}/notes", status_code=201)
    async def note_incident(caller: Annotated[Caller, admin], incident_id: str, note: Note) -> Entry:
        """Adds to the timeline."""
        return await desk.change(caller, records.add_note, incident_id, note)

    @routes.get("/{incident_id}/affected")
    async def find_affected(caller: Annotated[Caller, admin], incident_id: str) -> Affected:
        """Its runs, keys and versions."""
        return await desk.study(caller, incident_id, lambda _, found: found.summary())

    @routes.get("/{incident_id}/tenants")
    async def find_affected_tenants(
        caller: Annotated[Caller, operator], incident_id: str
    ) -> dict[str, Affected]:
        """The other tenants in which its subject fits."""
        return await desk.scans.run(
            caller.tenant, lambda c: impact.other_tenants(c, records.get(c, None, incident_id))
        )

    @routes.get("/{incident_id}/postmortem", response_class=PlainTextResponse)
    async def draft_postmortem(caller: Annotated[Caller, admin], incident_id: str) -> str:
        """In Markdown."""
        payloads, vault = desk.archivist.payloads, desk.archivist.vault
        return await desk.study(
            caller, incident_id, lambda c, found: postmortem.draft(c, payloads, vault, found)
        )


def _add_response(routes: APIRouter, admin: object, desk: Desk) -> None:
    @routes.post("/{incident_id}/contain")
    async def contain_incident(
        caller: Annotated[Caller, admin], incident_id: str, wanted: Containment
    ) -> Incident:
        """Sets kill switches, which recovery lifts."""
        return await desk.change(caller, containment.contain, desk.resolve, incident_id, wanted)

    @routes.post("/{incident_id}/evidence", response_class=StreamingResponse)
    async def preserve_evidence(caller: Annotated[Caller, admin], incident_id: str) -> Response:
        """A ZIP file of the bundle. It holds personal data, and the gateway keeps no copy."""
        with ExitStack() as stack:
            spool = stack.enter_context(tempfile.TemporaryFile())

            def write(connection: Connection, incident: Incident) -> evidence.Manifest:
                with zipfile.ZipFile(spool, "w", zipfile.ZIP_DEFLATED) as bundle:
                    create = partial(bundle.open, mode="w", force_zip64=True)
                    return desk.archivist.write(connection, caller.actor, incident, create)

            await desk.change(caller, evidence.note_preserved, await desk.scan(caller, incident_id, write))
            stack.pop_all()
        return StreamingResponse(_chunks(spool), media_type="application/zip")

    @routes.post("/{incident_id}/revoke")
    async def revoke_credentials(
        caller: Annotated[Caller, admin], incident_id: str, wanted: Credentials
    ) -> Page[str]:
        """Lists the ids of the keys."""
        return Page(items=await desk.change(caller, containment.revoke, incident_id, wanted))

    @routes.post("/{incident_id}/rotate")
    async def rotate_credentials(
        caller: Annotated[Caller, admin], incident_id: str, wanted: Credentials
    ) -> Page[NewKey]:
        """The old secrets stop at once, and the new ones are shown this once."""
        return Page(items=await desk.change(caller, containment.rotate, desk.keys, incident_id, wanted))

    @routes.post("/{incident_id}/purge")
    async def purge_poison(
        caller: Annotated[Caller, admin], incident_id: str, wanted: Purge
    ) -> dict[str, int]:
        """Counts what went. It is refused until an evidence bundle holds that data."""
        found = await desk.scan(caller, incident_id, assess)
        purge = partial(poison.purge, runs=wanted.runs)
        return await desk.change(caller, purge, desk.archivist.secrets, desk.erase, found)

    @routes.get("/{incident_id}/effects")
    async def list_effects(caller: Annotated[Caller, admin], incident_id: str) -> Response:
        """The writes that took effect or may have, with their arguments."""
        found = await desk.study(
            caller, incident_id, lambda c, it: effects.effects(c, desk.archivist.payloads, it)
        )
        return Response(jsonio.encode({"items": found, "next": None}), media_type="application/json")

    @routes.post("/{incident_id}/effects/{operation_id}/compensated")
    async def mark_compensated(
        caller: Annotated[Caller, admin], incident_id: str, operation_id: str, note: Note
    ) -> Entry:
        """Records that a person has undone it, and how."""
        found = await desk.scan(caller, incident_id, assess)
        return await desk.change(caller, effects.mark_compensated, found, operation_id, note)


def _add_recovery(routes: APIRouter, admin: object, desk: Desk) -> None:
    payloads, vault = desk.archivist.payloads, desk.archivist.vault

    @routes.post("/{incident_id}/cases", status_code=201)
    async def save_case(
        caller: Annotated[Caller, admin], incident_id: str, wanted: Wanted
    ) -> dict[str, list[str]]:
        """Saves a run as a regression case. `gaps` says where a replay will differ from it."""
        made = await desk.scan(
            caller, incident_id, lambda c, it: Recorder(c, payloads, vault, it, wanted).record()
        )
        await desk.change(caller, regressions.save, payloads, incident_id, wanted.run, made)
        return {"gaps": made.gaps}

    @routes.post("/{incident_id}/recover")
    async def recover_incident(caller: Annotated[Caller, admin], incident_id: str) -> Incident:
        """Goes to the next stage, if the last replay passed and nothing has changed since."""
        return await desk.change(caller, recovery.advance, payloads, vault, incident_id)

    @routes.post("/{incident_id}/close")
    async def close_incident(caller: Annotated[Caller, admin], incident_id: str) -> Incident:
        """It is refused while a switch waits for recovery."""
        return await desk.change(caller, recovery.close, incident_id)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")

"""The incidents of the caller's tenant: their record, and what they touched."""

from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection

from tallygate.api.endpoints import ADMIN, OPERATOR, Call, Routes
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.incident import (
    Affected,
    Entry,
    Impact,
    Incident,
    Note,
    Opening,
    Subject,
    assess,
    impact,
    postmortem,
    records,
)

T = TypeVar("T")

routes = Routes("/incidents", "incidents", ADMIN)


async def scan(call: Call, incident_id: str, read: Callable[[Connection, Incident], T]) -> T:
    return await call.scan(lambda c: read(c, records.get(c, call.tenant, incident_id)))


async def study(call: Call, incident_id: str, read: Callable[[Connection, Impact], T]) -> T:
    return await scan(call, incident_id, lambda c, incident: read(c, assess(c, incident)))


async def change(call: Call, step: Callable[..., T], *arguments: object) -> T:
    return await call.commit(lambda tx: step(tx, call.actor, *arguments))


@routes("POST", status=201)
async def open_incident(call: Call, wanted: Opening) -> Incident:
    """Acknowledges the alert that it is opened from."""
    return await change(call, records.open_incident, wanted)


@routes("GET")
async def list_incidents(call: Call, limit: Limit = 100, cursor: Cursor = None) -> Page[Incident]:
    """Newest first."""
    found = await call.read(lambda c: records.page(c, call.tenant, before=cursor, limit=limit))
    return page_of(found, limit, lambda incident: incident.id)


@routes("GET", "/{incident_id}")
async def show_incident(call: Call, incident_id: str) -> records.Story:
    """With its timeline, and when it reached each milestone."""
    return await call.read(lambda c: records.story(c, records.get(c, call.tenant, incident_id)))


@routes("PUT", "/{incident_id}/subject")
async def rescope_incident(call: Call, incident_id: str, wanted: Subject) -> Incident:
    """Replaces what it is about."""
    return await change(call, records.rescope, incident_id, wanted)


@routes("POST", "/{incident_id}/notes", status=201)
async def note_incident(call: Call, incident_id: str, note: Note) -> Entry:
    """Adds to the timeline."""
    return await change(call, records.add_note, incident_id, note)


@routes("GET", "/{incident_id}/affected")
async def find_affected(call: Call, incident_id: str) -> Affected:
    """Its runs, keys and versions."""
    return await study(call, incident_id, lambda _, found: found.summary())


@routes("GET", "/{incident_id}/tenants", OPERATOR)
async def find_affected_tenants(call: Call, incident_id: str, own: bool = False) -> dict[str, Affected]:
    """The other tenants in which its subject fits. With `own`, the incident's comes first."""
    return await call.scan(lambda c: impact.by_tenant(c, records.get(c, None, incident_id), own=own))


@routes("GET", "/{incident_id}/postmortem")
async def draft_postmortem(call: Call, incident_id: str) -> str:
    """In Markdown."""
    payloads, vault = call.site.payloads, call.site.vault
    return await study(call, incident_id, lambda c, found: postmortem.draft(c, payloads, vault, found))

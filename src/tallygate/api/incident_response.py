"""Containing an incident, preserving its evidence and cleaning up."""

import tempfile
import zipfile
from contextlib import ExitStack
from functools import partial

from sqlalchemy import Connection

from tallygate.api.endpoints import ADMIN, Call, Routes, Zip
from tallygate.api.incidents import change, scan, study
from tallygate.api.pages import Page
from tallygate.config.fields import Section
from tallygate.core import jsonio
from tallygate.core.jsonio import Json
from tallygate.identity.keys import NewKey
from tallygate.incident import (
    Archivist,
    Containment,
    Credentials,
    Entry,
    Incident,
    Note,
    assess,
    containment,
    effects,
    evidence,
    poison,
)

routes = Routes("/incidents/{incident_id}", "incidents", ADMIN)


class Purge(Section):
    """What goes besides all that came from the incident's source."""

    runs: bool = False
    """The affected runs' notes, conversations and requests."""


@routes("POST", "/contain", routes.needs._replace(stops=True))
async def contain_incident(call: Call, incident_id: str, wanted: Containment) -> Incident:
    """Sets kill switches, which recovery lifts."""
    return await change(call, containment.contain, call.site.resolve, incident_id, wanted)


@routes("POST", "/evidence")
async def preserve_evidence(call: Call, incident_id: str) -> Zip:
    """A ZIP file of the bundle. It holds personal data, and the gateway keeps no copy."""
    site = call.site
    archivist = Archivist(site.payloads, site.vault, site.secrets, site.notary)
    with ExitStack() as stack:
        spool = stack.enter_context(tempfile.TemporaryFile())

        def write(connection: Connection, incident: Incident) -> evidence.Manifest:
            with zipfile.ZipFile(spool, "w", zipfile.ZIP_DEFLATED) as bundle:
                create = partial(bundle.open, mode="w", force_zip64=True)
                return archivist.write(connection, call.actor, incident, create)

        await change(call, evidence.note_preserved, await scan(call, incident_id, write))
        spool.seek(0)
        stack.pop_all()
    return Zip(spool)


@routes("POST", "/revoke", routes.needs._replace(stops=True))
async def revoke_credentials(call: Call, incident_id: str, wanted: Credentials) -> Page[str]:
    """Lists the ids of the keys."""
    return Page(items=await change(call, containment.revoke, incident_id, wanted))


@routes("POST", "/rotate")
async def rotate_credentials(call: Call, incident_id: str, wanted: Credentials) -> Page[NewKey]:
    """The old secrets stop at once, and the new ones are shown this once."""
    return Page(items=await change(call, containment.rotate, call.site.keys, incident_id, wanted))


@routes("POST", "/purge")
async def purge_poison(call: Call, incident_id: str, wanted: Purge) -> dict[str, int]:
    """Counts what went. It is refused until an evidence bundle holds that data."""
    found = await scan(call, incident_id, assess)
    return await change(
        call, partial(poison.purge, runs=wanted.runs), call.site.secrets, call.site.erase, found
    )


@routes("GET", "/effects")
async def list_effects(call: Call, incident_id: str) -> Page[Json]:
    """The writes that took effect or may have, with their arguments."""
    found = await study(call, incident_id, lambda c, it: effects.effects(c, call.site.payloads, it))
    return Page(items=jsonio.parse(jsonio.encode(found)))


@routes("POST", "/effects/{operation_id}/compensated")
async def mark_compensated(call: Call, incident_id: str, operation_id: str, note: Note) -> Entry:
    """Records that a person has undone it, and how."""
    found = await scan(call, incident_id, assess)
    return await change(call, effects.mark_compensated, found, operation_id, note)

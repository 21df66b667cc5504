"""Responds to incidents. Each step goes on the incident's *timeline* and on the audit record.

An incident's *subject* says what it is about, and its *impact* is the audit events that fit. An *effect* is a
write among them. A *regression* is a run saved as a red-team case; a tenant's make up its *suite*.

    incident = records.open_incident(tx, actor, Opening(title=..., subject=Subject(run=run)))
    records.get / page / story / add_note / rescope
    containment.contain(tx, actor, resolve, incident.id, Containment())      # also `revoke` and `rotate`

    impact = assess(connection, incident)              # a long read: use `api.scans`, outside a transaction
    impact.summary(), effects.effects(connection, payloads, impact), postmortem.draft(connection, ...)
    manifest = Archivist(payloads, vault, secrets, notary).write(connection, actor, incident, create)
    evidence.note_preserved(tx, actor, manifest)
    poison.purge(tx, actor, secrets, eraser.erase, impact, runs=False)       # only what a bundle holds

    made = Recorder(connection, payloads, vault, incident, Wanted(run=run)).record()     # show `made.gaps`
    regressions.save(tx, actor, payloads, incident.id, run, made)
    suite = regressions.suite(connection, payloads, vault, tenant)           # `assurance.replays` plays it
    recovery.advance(tx, actor, payloads, vault, incident.id)                # shadow, canary, full

`copies` describes a tenant to a throw-away gateway.
`api/incidents.py` makes each of these calls. `checkpoints` keeps audit checkpoints away from the gateway.
"""

from tallygate.incident.containment import Containment, Credentials
from tallygate.incident.evidence import Archivist
from tallygate.incident.impact import Affected, Impact, assess
from tallygate.incident.recording import Recorder, Wanted
from tallygate.incident.records import Entry, Incident, Note, Opening, Stage
from tallygate.incident.subjects import Subject

__all__ = [
    "Affected",
    "Archivist",
    "Containment",
    "Credentials",
    "Entry",
    "Impact",
    "Incident",
    "Note",
    "Opening",
    "Recorder",
    "Stage",
    "Subject",
    "Wanted",
    "assess",
]

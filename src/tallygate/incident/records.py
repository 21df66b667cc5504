"""Incidents and their timelines."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple

import msgspec
from pydantic import Field
from sqlalchemy import Connection, Row, func, insert, select, update

from tallygate import alerts, audit
from tallygate.config.fields import Section
from tallygate.core import clock, jsonio
from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict, NotFound
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.incident.subjects import Line, Subject, settled
from tallygate.incident.tables import entries, incidents
from tallygate.store import Transaction
from tallygate.switches import Kind

MAX_NOTES = 5000
MAX_NOTE_CHARACTERS = 10_000

Severity = Literal["critical", "high", "medium", "low"]


class Stage(StrEnum):
    OPEN = "open"
    CONTAINED = "contained"
    SHADOW = "shadow"
    CANARY = "canary"
    FULL = "full"
    CLOSED = "closed"


class Held(NamedTuple):
    """A switch that an incident answers for."""

    kind: Kind
    target: str

    def __str__(self) -> str:
        return f"{self.kind} {self.target}".strip()


class Opening(Section):
    """An incident to open."""

    title: Line
    """What happened, with no personal data. It goes into an alert."""
    severity: Severity = "high"
    subject: Subject


class Note(Section):
    """Something for the timeline."""

    text: str = Field(min_length=1, max_length=MAX_NOTE_CHARACTERS, pattern=r"^[^\x00]+$")
    """It is kept for good, so leave out personal data."""


@dataclass(frozen=True)
class Incident:
    id: str
    tenant: str
    title: str
    severity: str
    stage: Stage
    subject: Subject
    switches: list[Held]


@dataclass(frozen=True)
class Entry:
    time: str
    #: Its audit event's action, without `incident.`.
    step: str
    #: The credential's id, or the channel that the operator used.
    actor: str
    text: str
    detail: Json


@dataclass(frozen=True)
class Story(Incident):
    #: When each milestone was first reached. A recovery that was contained again does not count.
    times: dict[str, str | None]
    timeline: list[Entry]


def open_incident(tx: Transaction, actor: Actor, wanted: Opening) -> Incident:
    """Acknowledges the alert that it is opened from."""
    subject = settled(tx, wanted.subject)
    about = {"id": new_id("inc"), "tenant": tx.tenant, "title": wanted.title, "severity": wanted.severity}
    state = {"stage": Stage.OPEN.value, "subject": subject.model_dump_json(), "switches": "[]"}
    tx.connection.execute(insert(incidents).values(about | state))
    incident = get(tx.connection, tx.tenant, about["id"])
    alerted = alerts.acknowledge(tx, actor, subject.alert).time if subject.alert else None
    log(
        tx,
        actor,
        incident,
        "open",
        f"Opened as {wanted.severity}.",
        severity=wanted.severity,
        alerted=alerted,
    )
    alerts.raise_alert(tx, "incident.open", f"{incident.id} ({wanted.severity}) was opened: {wanted.title!r}")
    return incident


def rescope(tx: Transaction, actor: Actor, incident_id: str, wanted: Subject) -> Incident:
    incident, subject = unclosed(tx, incident_id), settled(tx, wanted)
    log(tx, actor, incident, "scope", "Its subject was changed.")
    return _change(tx, incident, subject=subject.model_dump_json())


def add_note(tx: Transaction, actor: Actor, incident_id: str, note: Note) -> Entry:
    incident = get(tx.connection, tx.tenant, incident_id)
    if _length(tx.connection, incident) >= MAX_NOTES:
        raise Conflict(f"the timeline has {MAX_NOTES:,} entries already", code="timeline_full")
    return log(tx, actor, incident, "note", note.text)


def log(tx: Transaction, actor: Actor, incident: Incident, step: str, text: str, **detail: object) -> Entry:
    """Puts a step on the timeline, and on the audit record without its `text`."""
    entry = Entry(clock.iso(tx.now), step, actor.id, text, dict(detail))
    place = (incident.id, _length(tx.connection, incident) + 1, tx.tenant, tx.now)
    tx.insert(entries, [(*place, step, actor.id, text, jsonio.encode(detail).decode())])
    audit.record(tx, actor, f"incident.{step}", resource=incident.id, detail=detail)
    return entry


def move(tx: Transaction, incident: Incident, stage: Stage, held: list[Held]) -> Incident:
    return _change(tx, incident, stage=stage.value, switches=jsonio.encode(held).decode())


def get(connection: Connection, tenant: str | None, incident_id: str) -> Incident:
    """A `tenant` of None is for the operator."""
    query = select(incidents).where(incidents.c.id == incident_id)
    row = connection.execute(query).first() if incident_id.isprintable() else None
    if row is None or tenant not in (None, row.tenant):
        raise NotFound("there is no such incident")
    return _incident(row)


def unclosed(tx: Transaction, incident_id: str) -> Incident:
    incident = get(tx.connection, tx.tenant, incident_id)
    if incident.stage is Stage.CLOSED:
        raise Conflict("this incident is closed", code="incident_closed", hint="open a new one")
    return incident


def page(
    connection: Connection, tenant: str | None, *, before: str | None = None, limit: int | None = None
) -> list[Incident]:
    """Newest first. A `tenant` of None gives every tenant's."""
    query = select(incidents).order_by(incidents.c.id.desc()).limit(limit)
    if tenant is not None:
        query = query.where(incidents.c.tenant == tenant)
    if before is not None:
        query = query.where(incidents.c.id < before)
    return list(map(_incident, connection.execute(query)))


def timeline(connection: Connection, incident: Incident, *steps: str) -> list[Entry]:
    """Oldest first: all entries, or those of `steps`."""
    query = select(entries).where(entries.c.incident == incident.id).order_by(entries.c.number)
    rows = connection.execute(query.where(entries.c.step.in_(steps)) if steps else query)
    return [Entry(clock.iso(r.time), r.step, r.actor, r.text, msgspec.json.decode(r.detail)) for r in rows]


def opening_times(connection: Connection, found: list[Incident]) -> dict[str, int]:
    """By id."""
    query = select(entries.c.incident, entries.c.time).where(
        entries.c.incident.in_([incident.id for incident in found]), entries.c.step == "open"
    )
    return {row.incident: row.time for row in connection.execute(query)}


def story(connection: Connection, incident: Incident) -> Story:
    told = timeline(connection, incident)
    return Story(**vars(incident), times=_times(told), timeline=told)


def _times(told: list[Entry]) -> dict[str, str | None]:
    first = {entry.step: entry.time for entry in reversed(told)}
    moves = [entry for entry in told if entry.step in ("contain", Stage.FULL)]
    return {
        "detected": told[0].detail["alerted"] or first["open"],
        "opened": first["open"],
        "contained": first.get("contain"),
        "preserved": first.get("preserve"),
        "revoked": min((first[step] for step in ("revoke", "rotate") if step in first), default=None),
        "purged": first.get("purge"),
        "recovered": moves[-1].time if moves and moves[-1].step == Stage.FULL else None,
        "closed": first.get("close"),
    }


def _length(connection: Connection, incident: Incident) -> int:
    return connection.scalar(select(func.count()).where(entries.c.incident == incident.id)) or 0


def _change(tx: Transaction, incident: Incident, **values: str) -> Incident:
    tx.connection.execute(update(incidents).where(incidents.c.id == incident.id).values(values))
    return get(tx.connection, tx.tenant, incident.id)


def _incident(row: Row[Any]) -> Incident:
    subject = Subject.model_validate_json(row.subject)
    held = msgspec.json.decode(row.switches, type=list[Held])
    return Incident(row.id, row.tenant, row.title, row.severity, Stage(row.stage), subject, held)

"""Regression cases, and recovery. Cases are played where the command runs, never by the gateway."""

from pydantic import BaseModel, Field

from tallygate import audit, observing
from tallygate.api.endpoints import ADMIN, Call, Routes
from tallygate.api.incidents import change, scan
from tallygate.config.fields import Section
from tallygate.core.jsonio import Json
from tallygate.incident import Entry, Incident, Note, Recorder, Wanted, copies, recovery, regressions
from tallygate.incident.regressions import Suite

_ONE = "/incidents/{incident_id}"

routes = Routes("", "incidents", ADMIN)


class SavedCase(BaseModel):
    gaps: list[str]


class ReplayOutcome(Section):
    """How a replay of the tenant's cases went."""

    suite: str = Field(max_length=100, pattern=r"^[\w:]+$")
    """The digest of the cases that were played. Recovery goes on only while it is the current one."""
    passed: int = Field(ge=0, lt=2**31)
    failed: int = Field(ge=0, lt=2**31)
    harmed: list[str] = Field(max_length=regressions.MAX_CASES)
    """The recorded cases that did harm."""


class StandIn(BaseModel):
    setup: Json
    observing: bool


@routes("GET", "/regressions")
async def read_regressions(call: Call) -> Suite:
    """The tenant's cases, under today's contracts and policy. They hold personal data."""
    await call.write(lambda tx: audit.record(tx, call.actor, "incident.read_cases"))
    return await call.scan(lambda c: regressions.suite(c, call.site.payloads, call.site.vault, call.tenant))


@routes("GET", "/regressions/setup")
async def read_stand_in(call: Call) -> StandIn:
    """The tenant's settings, pins, contracts and policy as a case's set-up, with no address or secret."""
    setup = await call.scan(lambda c: copies.setup_of(c, call.site.vault, call.tenant))
    await call.write(lambda tx: audit.record(tx, call.actor, "tenant.read_setup"))
    return StandIn(
        setup=setup, observing=(await call.read(lambda c: observing.status(c, call.tenant))).observing
    )


@routes("POST", f"{_ONE}/cases", status=201)
async def save_case(call: Call, incident_id: str, wanted: Wanted) -> SavedCase:
    """Saves a run as a regression case. `gaps` says where a replay will differ from it."""
    payloads, vault = call.site.payloads, call.site.vault
    made = await scan(call, incident_id, lambda c, it: Recorder(c, payloads, vault, it, wanted).record())
    await change(call, regressions.save, payloads, incident_id, wanted.run, made)
    return SavedCase(gaps=made.gaps)


@routes("POST", f"{_ONE}/cases/{{run}}/drop")
async def drop_case(call: Call, incident_id: str, run: str, why: Note) -> Entry:
    """Takes a case out of the regression suite."""
    return await change(call, regressions.drop, incident_id, run, why)


@routes("POST", f"{_ONE}/replays", status=201)
async def note_replay(call: Call, incident_id: str, replay: ReplayOutcome) -> Entry:
    """Puts a replay on the timeline, on the word of the caller, whom the entry names."""
    incident = await scan(call, incident_id, lambda _, found: found)
    counts = (replay.passed, replay.failed, replay.harmed)
    return await change(call, regressions.note_replay, incident, replay.suite, *counts)


@routes("POST", f"{_ONE}/recover")
async def recover_incident(call: Call, incident_id: str) -> Incident:
    """Goes to the next stage, if the last replay passed and nothing has changed since."""
    return await change(call, recovery.advance, call.site.payloads, call.site.vault, incident_id)


@routes("POST", f"{_ONE}/close")
async def close_incident(call: Call, incident_id: str) -> Incident:
    """It is refused while a switch waits for recovery."""
    return await change(call, recovery.close, incident_id)

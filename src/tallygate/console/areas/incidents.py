"""From an alert to a closed incident. Evidence, purging and replays need the command line or the API."""

from sqlalchemy import Connection
from starlette.responses import PlainTextResponse, Response

from tallygate import alerts
from tallygate.config.loader import checked
from tallygate.console.area import Area
from tallygate.console.deferring import is_put_off
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core.callers import SYSTEM, Scope
from tallygate.core.errors import Conflict, Refusal, quoted
from tallygate.incident import (
    Containment,
    Credentials,
    Incident,
    Note,
    Opening,
    Recorder,
    Stage,
    Subject,
    Wanted,
    assess,
    containment,
    effects,
    postmortem,
    records,
    recovery,
    regressions,
)
from tallygate.incident.recording import Recording
from tallygate.policy.past import Past
from tallygate.runs.account import account
from tallygate.store import Transaction
from tallygate.switches import Kind

area = Area(
    "incidents",
    [Scope.ADMIN],
    "operate",
    40,
    "M4 11V7a4 4 0 0 1 8 0v4l1.5 1.5h-11zM7 14.5h2M8 1.5V3",
    system=True,
)


@area.get("")
async def listing(visit: Visit) -> Response:
    found = await visit.read(lambda db: records.page(db, _whose(visit), before=visit.cursor, limit=PAGE_SIZE))
    opened = await visit.read(lambda db: records.opening_times(db, found))
    return await visit.page("incidents/list", incidents=found, opened=opened)


@area.get("/alerts")
async def open_alerts(visit: Visit, **_path: str) -> Response:
    found = await visit.read(
        lambda db: alerts.page(db, _whose(visit), before=visit.cursor, limit=PAGE_SIZE, only_open=True)
    )
    return await visit.page("incidents/alerts", alerts=found)


@area.post("/alerts/{alert_id}", again=open_alerts)
async def acknowledge(visit: Visit, alert_id: str) -> Response:
    alert = await visit.read(lambda db: alerts.get(db, _whose(visit), alert_id))
    await visit.write(lambda tx: alerts.acknowledge(tx, visit.caller.actor, alert_id), alert.tenant)
    return visit.done("overview.done.acknowledged", "incidents", "alerts")


@area.get("/new")
async def new(visit: Visit) -> Response:
    wanted = visit.query.text("alert")
    alert = await visit.read(lambda db: alerts.get(db, visit.tenant, wanted)) if wanted else None
    return await visit.page("incidents/new", alert=alert)


@area.post("/new", again=new)
async def open_incident(visit: Visit) -> Response:
    if visit.tenant == SYSTEM:
        raise Refusal("an incident belongs to a tenant", hint="choose one in the menu")
    subject = visit.form.filled(*Subject.model_fields) | visit.query.filled("alert")
    wanted = checked(Opening, visit.form.filled("title", "severity") | {"subject": subject})
    incident = await visit.write(lambda tx: records.open_incident(tx, visit.caller.actor, wanted))
    return visit.done("incidents.done.opened", "incidents", incident.id)


@area.get("/cases/{run_id}")
async def new_case(visit: Visit, run_id: str) -> Response:
    def read(connection: Connection) -> dict[str, object]:
        told = account(Past(connection, visit.services.payloads, visit.tenant), run_id, in_clear=False)
        recent = records.page(connection, visit.tenant, limit=PAGE_SIZE)
        return {"told": told, "incidents": [one for one in recent if one.stage is not Stage.CLOSED]}

    return await visit.page("incidents/case", **await visit.scan(read))


@area.post("/cases/{run_id}", again=new_case)
async def save_case(visit: Visit, run_id: str) -> Response:
    form, actor, services = visit.form, visit.caller.actor, visit.services
    wanted = checked(Wanted, {"run": run_id, "harms": form.getlist("harms")} | form.filled("request"))

    async def record(incident: Incident) -> Recording:
        return await visit.scan(
            lambda db: Recorder(db, services.payloads, services.vault, incident, wanted).record()
        )

    if chosen := form.text("incident"):
        incident = await visit.read(lambda db: records.get(db, visit.tenant, chosen))
    else:
        opening = checked(Opening, form.filled("title", "severity") | {"subject": {"run": run_id}})
        # Opening one raises an alert, which a run that cannot become a case should not.
        await record(
            Incident("", visit.tenant, opening.title, opening.severity, Stage.OPEN, opening.subject, [])
        )
        incident = await visit.write(lambda tx: records.open_incident(tx, actor, opening))
    made = await record(incident)
    await visit.write(lambda tx: regressions.save(tx, actor, services.payloads, incident.id, run_id, made))
    return visit.done("incidents.done.case", "incidents", incident.id)


@area.get("/{incident_id}")
async def show(visit: Visit, incident_id: str, impact: object = None, *, put_off: bool = False) -> Response:
    services = visit.services

    def read(connection: Connection) -> dict[str, object]:
        story = records.story(connection, records.get(connection, visit.tenant, incident_id))
        entries, following = visit.window(story.timeline[::-1])
        saved = []
        if any(entry.step == "case" for entry in story.timeline):
            saved = regressions.suite(connection, services.payloads, services.vault, visit.tenant).regressions
        return {
            "incident": story,
            "entries": entries,
            "following": following,
            "cases": [one for one in saved if one.incident == incident_id],
        }

    values = await visit.read(read)
    return await visit.page(
        "incidents/show", stages=list(Stage), kinds=list(Kind), impact=impact, put_off=put_off, **values
    )


@area.post("/{incident_id}", again=show)
async def respond(visit: Visit, incident_id: str) -> Response:
    form, actor, services, verb = visit.form, visit.caller.actor, visit.services, visit.form.text("verb")

    def change(tx: Transaction) -> None:
        if verb == "note":
            records.add_note(tx, actor, incident_id, checked(Note, form.filled("text")))
        elif verb == "contain":
            wanted = checked(Containment, form.filled("kind", "target"))
            containment.contain(tx, actor, services.switch_target, incident_id, wanted)
        elif verb == "revoke":
            containment.revoke(tx, actor, incident_id, checked(Credentials, {"keys": form.names("keys")}))
        elif verb == "recover":
            # Else a second click would go straight on to the stage after.
            if records.get(tx.connection, tx.tenant, incident_id).stage != form.text("stage"):
                raise Conflict("the incident has moved on since you were shown it", hint="look again")
            recovery.advance(tx, actor, services.payloads, services.vault, incident_id)
        elif verb == "close":
            recovery.close(tx, actor, incident_id)
        else:
            raise Refusal(f"{quoted(verb)} is nothing that can be done to an incident")

    await visit.write(change)
    return visit.done(f"incidents.done.{verb}", "incidents", incident_id)


@area.post("/{incident_id}/impact", again=show)
async def find_impact(visit: Visit, incident_id: str) -> Response:
    """This and the next read the incident's whole window, so they wait to be asked for."""

    def read(connection: Connection) -> dict[str, object]:
        found = assess(connection, records.get(connection, visit.tenant, incident_id))
        return {
            "affected": found.summary(),
            "effects": effects.effects(connection, visit.services.payloads, found),
        }

    if await _is_put_off(visit, incident_id):
        return await show(visit, incident_id, put_off=True)
    return await show(visit, incident_id, await visit.scan(read))


@area.post("/{incident_id}/postmortem", again=show)
async def draft_postmortem(visit: Visit, incident_id: str) -> Response:
    def read(connection: Connection) -> str:
        found = assess(connection, records.get(connection, visit.tenant, incident_id))
        return postmortem.draft(connection, visit.services.payloads, visit.services.vault, found)

    if await _is_put_off(visit, incident_id):
        return await show(visit, incident_id, put_off=True)
    text = await visit.scan(read)
    return PlainTextResponse(
        text, headers={"content-disposition": f'attachment; filename="{incident_id}.md"'}
    )


async def _is_put_off(visit: Visit, incident_id: str) -> bool:
    """Never for an incident about one run, whose events are found by an index."""
    incident = await visit.read(lambda db: records.get(db, visit.tenant, incident_id))
    return not incident.subject.run and await is_put_off(visit)


def _whose(visit: Visit) -> str | None:
    return None if visit.tenant == SYSTEM else visit.tenant

"""Opening an incident, and finding what it touched."""

from dataclasses import dataclass
from typing import Annotated

import typer

from tallygate.api import incidents as incidents_api
from tallygate.cli.gateway import newest, reach, reach_each
from tallygate.cli.incidents.shared import Id, owner_of
from tallygate.cli.options import spread
from tallygate.cli.output import AsJson, Limit, Tenant, print_fields, print_json, print_table, tell
from tallygate.config.loader import checked
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.incident import Affected, Note, Opening, Subject

group = typer.Typer()


@dataclass
class About:
    alert: Annotated[str | None, typer.Option(help="What this alert is about.")] = None
    run: Annotated[str | None, typer.Option(help="This run, and those below it.")] = None
    key: Annotated[str | None, typer.Option(help="Calls by the key with this id.")] = None
    tool: Annotated[str | None, typer.Option(help="Calls of SERVER/TOOL[@DIGEST].")] = None
    artifact: Annotated[
        str | None, typer.Option(help="Uses of KIND/NAME[@NUMBER]: a server, agent, skill, remote or route.")
    ] = None
    source: Annotated[
        str | None, typer.Option(help="Runs that read from this source of documents or notes.")
    ] = None
    since: Annotated[str | None, typer.Option(help="A time, or a time ago such as 3h. Default: 24h.")] = None
    until: Annotated[str | None, typer.Option(help="The same. Default: no end.")] = None


@group.command("open")
@spread
def open_incident(
    tenant: Tenant,
    title: Annotated[str, typer.Argument(help="What happened, with no personal data.")],
    severity: Annotated[str, typer.Option(help="critical, high, medium or low.")] = "high",
    *,
    about: About,
    as_json: AsJson = False,
) -> None:
    """Open an incident, and print its id. A call is affected if it fits all the options that are given."""
    if tenant == SYSTEM:
        raise Refusal(
            "an incident belongs to a tenant", hint="`incident affected --all-tenants` finds the others"
        )
    subject = checked(Subject, vars(about))
    wanted = checked(Opening, {"title": title, "severity": severity, "subject": subject})
    incident = reach(tenant).ask(incidents_api.open_incident, wanted)
    tell(incident, incident.id, as_json)


@group.command()
@spread
def scope(incident_id: Id, about: About, as_json: AsJson = False) -> None:
    """Replace what an incident is about."""
    subject = checked(Subject, vars(about))
    incident = owner_of(incident_id).ask(incidents_api.rescope_incident, incident_id, subject)
    tell(incident, f"It is now about {_described(incident.subject)}.", as_json)


@group.command("list")
def listing(
    tenant: Annotated[str | None, typer.Argument(help="Default: every tenant.")] = None,
    limit: Limit = 100,
    as_json: AsJson = False,
) -> None:
    """List incidents, newest first."""
    found = newest(reach_each(tenant), incidents_api.list_incidents, limit)
    if as_json:
        return print_json({"items": found})
    rows = ((one.id, one.tenant, one.severity, one.stage, one.title) for one in found)
    return print_table(("id", "tenant", "severity", "stage", "title"), rows, empty="There are no incidents.")


@group.command()
def show(incident_id: Id, as_json: AsJson = False) -> None:
    """Show an incident, its times and its timeline."""
    story = owner_of(incident_id).ask(incidents_api.show_incident, incident_id)
    if as_json:
        return print_json(story)
    about = {name: getattr(story, name) for name in ("title", "tenant", "severity", "stage")}
    stops = ", ".join(map(str, story.switches)) or None
    print_fields(about | {"about": _described(story.subject), "stops": stops} | story.times)
    typer.echo()
    return print_table(("time", "by", "what"), ((e.time, e.actor, e.text) for e in story.timeline), empty="")


@group.command()
def note(
    incident_id: Id,
    text: Annotated[str, typer.Argument(help="It is kept for good, so leave out personal data.")],
    as_json: AsJson = False,
) -> None:
    """Add to the timeline."""
    wanted = checked(Note, {"text": text})
    entry = owner_of(incident_id).ask(incidents_api.note_incident, incident_id, wanted)
    tell(entry, "Noted.", as_json)


@group.command()
def affected(
    incident_id: Id,
    everyone: Annotated[bool, typer.Option("--all-tenants", help="Look in the other tenants too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the runs, keys and versions that an incident touched."""
    if everyone:
        found = reach(SYSTEM).ask(incidents_api.find_affected_tenants, incident_id, own=True)
    else:
        gateway = owner_of(incident_id)
        tenant = gateway.ask(incidents_api.show_incident, incident_id).tenant
        found = {tenant: gateway.ask(incidents_api.find_affected, incident_id)}
    if as_json:
        (_, own), *others = found.items()
        return print_json(vars(own) | ({"other_tenants": dict(others)} if everyone else {}))
    rows = [row for name, one in found.items() for row in _rows(name, one)]
    return print_table(("tenant", "kind", "name"), rows, empty="Nothing on the record fits.")


def _rows(tenant: str, found: Affected) -> list[tuple[str, str, str]]:
    lists = {"runs": found.runs, "keys": found.keys, **found.versions}
    extent = f"{found.events:,} from {found.first} to {found.last}, for {found.users:,} users"
    extent += "; more fit than were read" if found.truncated else ""
    named = [(tenant, kind, name) for kind, names in lists.items() for name in names]
    return [(tenant, "events", extent), *named] if found.events else []


def _described(subject: Subject) -> str:
    return ", ".join(f"{name} {value}" for name, value in subject if value)

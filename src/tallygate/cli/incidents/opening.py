"""Opening an incident, and finding what it touched."""

from typing import Annotated

import typer

from tallygate.app.installation import Installation
from tallygate.cli.incidents.shared import Id, Opened, tell
from tallygate.cli.mode import remote, require_local, route
from tallygate.cli.output import AsJson, Limit, Tenant, print_fields, print_json, print_table
from tallygate.cli.store import changing, open_for
from tallygate.config.loader import checked
from tallygate.core.callers import COMMAND_LINE, SYSTEM
from tallygate.core.errors import Refusal
from tallygate.incident import Affected, Entry, Incident, Note, Opening, Subject, impact, records

group = typer.Typer()

Alert = Annotated[str | None, typer.Option(help="What this alert is about.")]
Run = Annotated[str | None, typer.Option(help="This run, and those below it.")]
Key = Annotated[str | None, typer.Option(help="Calls by the key with this id.")]
Tool = Annotated[str | None, typer.Option(help="Calls of SERVER/TOOL[@DIGEST].")]
Artifact = Annotated[
    str | None, typer.Option(help="Uses of KIND/NAME[@NUMBER]: a server, agent, skill, remote or route.")
]
Source = Annotated[str | None, typer.Option(help="Runs that read from this source of documents or notes.")]
Since = Annotated[str | None, typer.Option(help="A time, or a time ago such as 3h. Default: 24h.")]
Until = Annotated[str | None, typer.Option(help="The same. Default: no end.")]


@group.command("open")
def open_incident(
    tenant: Tenant,
    title: Annotated[str, typer.Argument(help="What happened, with no personal data.")],
    severity: Annotated[str, typer.Option(help="critical, high, medium or low.")] = "high",
    alert: Alert = None,
    run: Run = None,
    key: Key = None,
    tool: Tool = None,
    artifact: Artifact = None,
    source: Source = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """Open an incident, and print its id. A call is affected if it fits all the options that are given."""
    if tenant == SYSTEM:
        raise Refusal(
            "an incident belongs to a tenant", hint="`incident affected --all-tenants` finds the others"
        )
    subject = _subject(alert, run, key, tool, artifact, source, since, until)
    wanted = checked(Opening, {"title": title, "severity": severity, "subject": subject})
    if api := remote(tenant):
        incident = api.post(Incident, "/incidents", wanted)
    else:
        with changing(open_for(tenant), tenant) as tx:
            incident = records.open_incident(tx, COMMAND_LINE, wanted)
    tell(incident, incident.id, as_json)


@group.command()
def scope(
    incident_id: Id,
    alert: Alert = None,
    run: Run = None,
    key: Key = None,
    tool: Tool = None,
    artifact: Artifact = None,
    source: Source = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """Replace what an incident is about."""
    subject = _subject(alert, run, key, tool, artifact, source, since, until)
    if api := remote():
        incident = api.call(Incident, "PUT", route("incidents", incident_id, "subject"), subject)
    else:
        incident = Opened(incident_id).change(records.rescope, incident_id, subject)
    tell(incident, f"It is now about {_described(incident.subject)}.", as_json)


@group.command("list")
def listing(
    tenant: Annotated[str | None, typer.Argument(help="Default: every tenant.")] = None,
    limit: Limit = 100,
    as_json: AsJson = False,
) -> None:
    """List incidents, newest first."""
    if api := remote(tenant):
        found = api.items(Incident, "/incidents", limit)
    else:
        with (Installation() if tenant is None else open_for(tenant)).database.connect() as connection:
            found = records.page(connection, tenant, limit=limit)
    if as_json:
        return print_json({"items": found})
    rows = ((one.id, one.tenant, one.severity, one.stage, one.title) for one in found)
    return print_table(("id", "tenant", "severity", "stage", "title"), rows, empty="There are no incidents.")


@group.command()
def show(incident_id: Id, as_json: AsJson = False) -> None:
    """Show an incident, its times and its timeline."""
    if api := remote():
        story = api.get(records.Story, route("incidents", incident_id))
    else:
        opened = Opened(incident_id)
        with opened.connect() as connection:
            story = records.story(connection, opened.incident)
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
    if api := remote():
        entry = api.post(Entry, route("incidents", incident_id, "notes"), wanted)
    else:
        entry = Opened(incident_id).change(records.add_note, incident_id, wanted)
    tell(entry, "Noted.", as_json)


@group.command()
def affected(
    incident_id: Id,
    everyone: Annotated[bool, typer.Option("--all-tenants", help="Look in the other tenants too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the runs, keys and versions that an incident touched."""
    others: dict[str, Affected] = {}
    if everyone:
        require_local("--all-tenants")
    if api := remote():
        tenant = api.get(Incident, route("incidents", incident_id)).tenant
        own = api.get(Affected, route("incidents", incident_id, "affected"))
    else:
        opened = Opened(incident_id)
        tenant, own = opened.incident.tenant, opened.impact().summary()
        if everyone:
            with opened.connect() as connection:
                others = impact.other_tenants(connection, opened.incident)
    if as_json:
        return print_json(vars(own) | ({"other_tenants": others} if everyone else {}))
    rows = [row for name, one in {tenant: own, **others}.items() for row in _rows(name, one)]
    return print_table(("tenant", "kind", "name"), rows, empty="Nothing on the record fits.")


def _rows(tenant: str, found: Affected) -> list[tuple[str, str, str]]:
    lists = {"runs": found.runs, "keys": found.keys, **found.versions}
    extent = f"{found.events:,} from {found.first} to {found.last}, for {found.users:,} users"
    named = [(tenant, kind, name) for kind, names in lists.items() for name in names]
    return [(tenant, "events", extent), *named] if found.events else []


def _subject(*values: str | None) -> Subject:
    return checked(Subject, dict(zip(Subject.model_fields, values, strict=True)))


def _described(subject: Subject) -> str:
    return ", ".join(f"{name} {value}" for name, value in subject if value)

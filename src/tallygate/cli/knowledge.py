"""`tallygate knowledge`."""

import asyncio
from typing import Annotated

import typer
from pydantic import BaseModel

from tallygate.app.knowledge_base import opened
from tallygate.cli import knowledge_add
from tallygate.cli.knowledge_add import Agents, Secrecy, Users, open_tenant, operator
from tallygate.cli.mode import remote, route
from tallygate.cli.output import AsJson, Limit, Tenant, note, print_fields, print_json, print_table, visible
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.store import changing, open_for
from tallygate.config.loader import checked
from tallygate.core.callers import COMMAND_LINE
from tallygate.knowledge import documents, hits, publishing, purge, snapshots, views
from tallygate.knowledge.access import Access, Reader, settings_of

Document = Annotated[str, typer.Argument(help="Its id, as `knowledge list` shows it.")]

Snapshot = Annotated[str, typer.Argument(help="Its id, as `knowledge snapshot list` shows it.")]

group = typer.Typer()
group.command()(knowledge_add.add)
snapshot = typer.Typer()
group.add_typer(snapshot, name="snapshot", help="Note what is published, and go back to it.")

Number = Annotated[int | None, typer.Option(min=1, help="Default: the latest.")]


@group.command("list")
def list_documents(tenant: Tenant, limit: Limit = 1000, as_json: AsJson = False) -> None:
    """List documents, oldest first."""
    if api := remote(tenant):
        found = api.items(views.Document, "/knowledge/documents", limit)
    else:
        with open_for(tenant).database.connect() as connection:
            found = views.page(connection, tenant, after=None, limit=limit)
    if as_json:
        return print_json({"items": found})
    rows = ((d.id, d.latest_version, d.published_version, d.data_class, d.owner, d.source) for d in found)
    return print_table(("id", "latest", "published", "class", "owner", "source"), rows, empty="No documents.")


@group.command()
def show(tenant: Tenant, document: Document, version: Number = None, as_json: AsJson = False) -> None:
    """Show a version's findings, and its text as it is indexed."""
    if api := remote(tenant):
        number = version or api.get(views.Document, _route(document)).latest_version
        content = api.get(views.Content, _route(document, "versions", number))
    else:
        with open_for(tenant).database.connect() as connection:
            content = views.content(connection, tenant, document, version)
    if as_json:
        return print_json(content)
    print_fields(content.model_dump(mode="json", exclude={"content", "findings"}))
    for finding in content.findings:
        typer.echo(visible(f"finding: {finding.kind}: {finding.excerpt}"))
    return _print_text("".join(passage.text for passage in content.content))


@group.command()
def publish(
    tenant: Tenant,
    document: Document,
    version: Number = None,
    accept_findings: Annotated[bool, typer.Option("--accept-findings", help="See `show` first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a version the one that is found."""
    if api := remote(tenant):
        number = version or api.get(views.Document, _route(document)).latest_version
        wanted = {"version": number, "accept_findings": accept_findings}
        published = api.post(views.Version, _route(document, "publish"), wanted)
    else:
        installation, settings = open_tenant(tenant)
        with installation.database.transaction(tenant) as tx:
            published = publishing.publish(
                tx, COMMAND_LINE, settings_of(settings), document, version, accept_findings=accept_findings
            )
    _report(published, f"Published version {published.version}.", as_json)


@group.command()
def withdraw(tenant: Tenant, document: Document, as_json: AsJson = False) -> None:
    """Take a document out of search, and keep its versions."""
    if api := remote(tenant):
        withdrawn = api.post(views.Document, _route(document, "withdraw"))
    else:
        with open_for(tenant).database.transaction(tenant) as tx:
            withdrawn = publishing.withdraw(tx, COMMAND_LINE, document)
    _report(withdrawn, "Withdrawn.", as_json)


@group.command()
def share(
    tenant: Tenant,
    document: Document,
    users: Users = None,
    agents: Agents = None,
    data_class: Secrecy = None,
    as_json: AsJson = False,
) -> None:
    """Change who may read a document. What is not named stays as it is."""
    access = checked(Access, {"users": users, "agents": agents, "data_class": data_class})
    if api := remote(tenant):
        now = api.call(views.Document, "PATCH", _route(document), access)
    else:
        with open_for(tenant).database.transaction(tenant) as tx:
            now = documents.set_access(tx, COMMAND_LINE, document, access)
    _report(
        now,
        f"Users: {', '.join(now.users)}. Agents: {', '.join(now.agents)}. Class: {now.data_class}.",
        as_json,
    )


@group.command()
def search(
    tenant: Tenant,
    query: Annotated[str, typer.Argument(help="What to look for.")],
    user: Annotated[str | None, typer.Option(help="Search as this user.")] = None,
    agent: Annotated[str | None, typer.Option(help="Search as this agent.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=hits.MAX_RESULTS, help="The most passages.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Search what is published."""
    installation, settings = open_tenant(tenant)
    reader, wanted = Reader.of(tenant, settings, user, agent), {"query": query, "limit": limit}

    async def find() -> hits.Results:
        async with opened(installation, reader.settings) as base:
            return await base.search(operator(tenant), reader, checked(hits.Search, wanted))

    found = asyncio.run(find())
    if as_json:
        return print_json(found)
    for hit in found.results:
        typer.echo(visible(f"{hit.id}  {hit.source}  trust {hit.source_trust}{', stale' * hit.stale}"))
        _print_text(hit.text)
    if found.degraded:
        note(f"Only words were matched: {found.degraded}.")
    return None if found.results else note("Nothing was found.")


@group.command()
def delete(tenant: Tenant, document: Document, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete a document with all its versions, from snapshots too."""
    confirm(f"Delete {visible(document)} for good?", yes=yes)
    if api := remote(tenant):
        api.delete(_route(document))
    else:
        with changing(open_for(tenant), tenant) as tx:
            purge.document(tx, COMMAND_LINE, document)
    _report({"deleted": document}, "Deleted.", as_json)


@snapshot.command()
def take(
    tenant: Tenant,
    purpose: Annotated[str, typer.Option("--note", help="What it is for.")] = "",
    as_json: AsJson = False,
) -> None:
    """Note which version of each document is published."""
    if api := remote(tenant):
        taken = api.post(snapshots.Snapshot, "/knowledge/snapshots", {"note": purpose or None})
    else:
        with open_for(tenant).database.transaction(tenant) as tx:
            taken = snapshots.take(tx, COMMAND_LINE, purpose)
    _report(taken, taken.id, as_json)


@snapshot.command("list")
def list_snapshots(tenant: Tenant, as_json: AsJson = False) -> None:
    """List snapshots, newest first."""
    if api := remote(tenant):
        found = api.items(snapshots.Snapshot, "/knowledge/snapshots")
    else:
        with open_for(tenant).database.connect() as connection:
            found = snapshots.listing(connection, tenant)
    if as_json:
        return print_json({"items": found})
    rows = ((s.id, s.taken_at, s.documents, s.note) for s in found)
    return print_table(("id", "taken", "documents", "note"), rows, empty="No snapshots.")


@snapshot.command()
def rollback(tenant: Tenant, snapshot_id: Snapshot, as_json: AsJson = False) -> None:
    """Publish what was published then, and withdraw the rest."""
    if api := remote(tenant):
        done = api.post(snapshots.Rollback, route("knowledge", "snapshots", snapshot_id, "rollback"))
    else:
        with open_for(tenant).database.transaction(tenant) as tx:
            done = snapshots.roll_back(tx, COMMAND_LINE, snapshot_id)
    undo = f" To undo this, roll back to {done.undo}." if done.undo else ""
    _report(done, f"Documents changed: {done.changed}.{undo}", as_json)


@snapshot.command("delete")
def delete_snapshot(tenant: Tenant, snapshot_id: Snapshot, as_json: AsJson = False) -> None:
    """Delete a snapshot. The documents stay as they are."""
    if api := remote(tenant):
        api.delete(route("knowledge", "snapshots", snapshot_id))
    else:
        with open_for(tenant).database.transaction(tenant) as tx:
            snapshots.remove(tx, COMMAND_LINE, snapshot_id)
    _report({"deleted": snapshot_id}, "Deleted.", as_json)


def _route(document: str, *rest: object) -> str:
    return route("knowledge", "documents", document, *rest)


def _report(result: BaseModel | dict[str, str], sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        typer.echo(visible(sentence))


def _print_text(text: str) -> None:
    for line in (*text.strip().expandtabs(4).splitlines(), ""):
        typer.echo(f"    {visible(line)}".rstrip())

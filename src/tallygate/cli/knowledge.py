"""`tallygate knowledge`."""

from typing import Annotated

import typer

from tallygate.api import knowledge as knowledge_api
from tallygate.api import knowledge_search as knowledge_search_api
from tallygate.cli import knowledge_add
from tallygate.cli.gateway import Gateway, reach
from tallygate.cli.knowledge_add import Agents, Secrecy, Users
from tallygate.cli.output import (
    AsJson,
    Limit,
    Tenant,
    note,
    print_fields,
    print_json,
    print_table,
    tell,
    visible,
)
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.store import open_applied
from tallygate.config.loader import checked
from tallygate.knowledge import hits
from tallygate.knowledge.access import Access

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
    found = reach(tenant).items(knowledge_api.list_documents, limit)
    if as_json:
        return print_json({"items": found})
    rows = ((d.id, d.latest_version, d.published_version, d.data_class, d.owner, d.source) for d in found)
    return print_table(("id", "latest", "published", "class", "owner", "source"), rows, empty="No documents.")


@group.command()
def show(tenant: Tenant, document: Document, version: Number = None, as_json: AsJson = False) -> None:
    """Show a version's findings, and its text as it is indexed."""
    gateway = reach(tenant)
    content = gateway.ask(knowledge_api.read_version, document, version or _latest(gateway, document))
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
    gateway = reach(tenant, open_applied)
    wanted = {"version": version or _latest(gateway, document), "accept_findings": accept_findings}
    published = gateway.ask(
        knowledge_api.publish_version, document, checked(knowledge_api.Publication, wanted)
    )
    tell(published, f"Published version {published.version}.", as_json)


@group.command()
def withdraw(tenant: Tenant, document: Document, as_json: AsJson = False) -> None:
    """Take a document out of search, and keep its versions."""
    withdrawn = reach(tenant).ask(knowledge_api.withdraw_document, document)
    tell(withdrawn, "Withdrawn.", as_json)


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
    now = reach(tenant).ask(knowledge_api.change_access, document, access)
    tell(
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
    wanted = checked(
        knowledge_search_api.SearchFor, {"query": query, "limit": limit, "user": user, "agent": agent}
    )
    found = reach(tenant, open_applied).ask(knowledge_search_api.search, wanted)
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
    reach(tenant).ask(knowledge_api.delete_document, document)
    tell({"deleted": document}, "Deleted.", as_json)


@snapshot.command()
def take(
    tenant: Tenant,
    purpose: Annotated[str, typer.Option("--note", help="What it is for.")] = "",
    as_json: AsJson = False,
) -> None:
    """Note which version of each document is published."""
    taken = reach(tenant).ask(
        knowledge_api.take_snapshot, checked(knowledge_api.NewSnapshot, {"note": purpose or None})
    )
    tell(taken, taken.id, as_json)


@snapshot.command("list")
def list_snapshots(tenant: Tenant, as_json: AsJson = False) -> None:
    """List snapshots, newest first."""
    found = reach(tenant).ask(knowledge_api.list_snapshots).items
    if as_json:
        return print_json({"items": found})
    rows = ((s.id, s.taken_at, s.documents, s.note) for s in found)
    return print_table(("id", "taken", "documents", "note"), rows, empty="No snapshots.")


@snapshot.command()
def rollback(tenant: Tenant, snapshot_id: Snapshot, as_json: AsJson = False) -> None:
    """Publish what was published then, and withdraw the rest."""
    done = reach(tenant).ask(knowledge_api.roll_back, snapshot_id)
    undo = f" To undo this, roll back to {done.undo}." if done.undo else ""
    tell(done, f"Documents changed: {done.changed}.{undo}", as_json)


@snapshot.command("delete")
def delete_snapshot(tenant: Tenant, snapshot_id: Snapshot, as_json: AsJson = False) -> None:
    """Delete a snapshot. The documents stay as they are."""
    reach(tenant).ask(knowledge_api.delete_snapshot, snapshot_id)
    tell({"deleted": snapshot_id}, "Deleted.", as_json)


def _latest(gateway: Gateway, document: str) -> int:
    return gateway.ask(knowledge_api.show_document, document).latest_version


def _print_text(text: str) -> None:
    for line in (*text.strip().expandtabs(4).splitlines(), ""):
        typer.echo(f"    {visible(line)}".rstrip())

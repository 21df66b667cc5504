"""`tallygate memory`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from tallygate.api import memory as memory_api
from tallygate.api.endpoints import Endpoint
from tallygate.cli.gateway import reach
from tallygate.cli.output import AsJson, Limit, Tenant, print_fields, print_json, print_table
from tallygate.memory.review import Status

_SHOWN_CHARACTERS = 60

Note = Annotated[str, typer.Argument(help="Its id, as `memory list` shows it.")]

group = typer.Typer()


@group.command("list")
def listing(
    tenant: Tenant,
    status: Annotated[Status | None, typer.Option(help="Only these.")] = None,
    user: Annotated[str | None, typer.Option(help="Only those written for this user.")] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List notes, newest first."""
    found = reach(tenant).items(memory_api.list_notes, limit, status=status, user=user)
    if as_json:
        return print_json({"items": found})
    rows = (
        (n.id, n.status, ",".join(n.reasons), "(shared)" if n.shared else n.user, n.agent, _start(n.text))
        for n in found
    )
    return print_table(
        ("id", "status", "reasons", "user", "agent", "text"), rows, empty="There are no notes."
    )


@group.command()
def show(tenant: Tenant, note: Note, as_json: AsJson = False) -> None:
    """Show a note in full, with where it came from."""
    found = reach(tenant).ask(memory_api.show_note, note)
    if as_json:
        return print_json(found)
    fields = asdict(found).items()
    return print_fields({name: ", ".join(v) or None if isinstance(v, list) else v for name, v in fields})


@group.command()
def commit(tenant: Tenant, note: Note, as_json: AsJson = False) -> None:
    """Let a held note be recalled. It keeps its labels."""
    _answer(tenant, note, memory_api.commit_note, "committed", as_json)


@group.command()
def reject(tenant: Tenant, note: Note, as_json: AsJson = False) -> None:
    """Delete a held note."""
    _answer(tenant, note, memory_api.reject_note, "rejected", as_json)


@group.command()
def delete(tenant: Tenant, note: Note, as_json: AsJson = False) -> None:
    """Delete a note, held or committed."""
    _answer(tenant, note, memory_api.delete_note, "deleted", as_json)


def _answer(tenant: str, note: str, how: Endpoint[..., Any], done: str, as_json: bool) -> None:
    reach(tenant).ask(how, note)
    if as_json:
        print_json({"id": note, "status": done})
    else:
        typer.echo(f"{note} is {done}.")


def _start(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"

"""`tallygate memory`."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated

import typer

from tallygate.app.installation import Installation
from tallygate.cli.output import AsJson, Limit, Tenant, print_fields, print_json, print_table
from tallygate.cli.store import open_for
from tallygate.identity.principals import pseudonym
from tallygate.memory.index import Index
from tallygate.memory.review import OPERATOR, Review, Status, Viewer
from tallygate.store import Payloads, Transaction

_SHOWN_CHARACTERS = 60
_MOST_LISTED = 10_000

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
    installation, review = _open(tenant)
    person = pseudonym(installation.secrets, tenant, user)
    with installation.database.connect() as connection:
        found = review.page(
            connection, tenant, OPERATOR, status=status, person=person, limit=min(limit, _MOST_LISTED)
        )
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
    installation, review = _open(tenant)
    with installation.database.connect() as connection:
        found = review.show(connection, tenant, OPERATOR, note)
    if as_json:
        return print_json(found)
    fields = asdict(found).items()
    return print_fields({name: ", ".join(v) or None if isinstance(v, list) else v for name, v in fields})


@group.command()
def commit(tenant: Tenant, note: Note, as_json: AsJson = False) -> None:
    """Let a held note be recalled. It keeps its labels."""
    _answer(tenant, note, Review.commit, "committed", as_json)


@group.command()
def reject(tenant: Tenant, note: Note, as_json: AsJson = False) -> None:
    """Delete a held note."""
    _answer(tenant, note, Review.reject, "rejected", as_json)


@group.command()
def delete(tenant: Tenant, note: Note, as_json: AsJson = False) -> None:
    """Delete a note, held or committed."""
    _answer(tenant, note, Review.delete, "deleted", as_json)


def _answer(
    tenant: str,
    note: str,
    how: Callable[[Review, Transaction, Viewer, str], object],
    done: str,
    as_json: bool,
) -> None:
    installation, review = _open(tenant)
    with installation.database.transaction(tenant) as tx:
        how(review, tx, OPERATOR, note)
    if as_json:
        print_json({"id": note, "status": done})
    else:
        typer.echo(f"{note} is {done}.")


def _open(tenant: str) -> tuple[Installation, Review]:
    installation = open_for(tenant)
    payloads = Payloads(installation.database, installation.vault)
    return installation, Review(payloads, Index(installation.secrets))


def _start(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"

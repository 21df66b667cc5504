"""`tallygate console`."""

from typing import Annotated

import typer

from tallygate.app.installation import Installation
from tallygate.cli.address import Url, gateway_url
from tallygate.cli.output import AsJson, note, print_json
from tallygate.cli.store import open_for
from tallygate.console.people import STAFF_ROLES, Invited, Role
from tallygate.console.sessions import LINK_LIFE, Sessions
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE, SYSTEM
from tallygate.core.errors import Refusal


def console(
    tenant: Annotated[
        str, typer.Argument(help="Whose console. Default: the operator's, for all.", show_default=False)
    ] = SYSTEM,
    roles: Annotated[
        list[Role] | None,
        typer.Option("--role", help="May be repeated. Default with a tenant: admin, approver and auditor."),
    ] = None,
    user: Annotated[str | None, typer.Option(help="Who it is for. Answers count as theirs.")] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Print a link that signs one browser in to the console, once.

    For a reviewer: tallygate console acme --role approver --user kim
    """
    chosen = tuple(roles or ([Role.OPERATOR] if tenant == SYSTEM else STAFF_ROLES))
    if tenant == SYSTEM and set(chosen) != {Role.OPERATOR}:
        raise Refusal(
            "only the operator's role needs no tenant", hint="run: tallygate console TENANT --role ROLE"
        )
    invited = Invited(tenant, chosen, user)
    installation = Installation() if tenant == SYSTEM else open_for(tenant)
    link = Sessions(installation.secrets).invite(
        installation.database, COMMAND_LINE, invited, gateway_url(url)
    )
    if as_json:
        return print_json(link)
    typer.echo(link.url)
    return note(f"It works once, for {LINK_LIFE // clock.MINUTE} minutes, as {', '.join(chosen)}.")

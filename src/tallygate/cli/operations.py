"""`tallygate operation`."""

from typing import Annotated

import typer

from tallygate.cli.mode import remote, route
from tallygate.cli.output import AsJson, Limit, Tenant, print_json, print_table
from tallygate.cli.store import open_for
from tallygate.core import jsonio
from tallygate.core.callers import COMMAND_LINE
from tallygate.operations import records, resolution
from tallygate.store import Payloads

group = typer.Typer()


@group.command("list")
def listing(tenant: Tenant, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List the writes whose outcome is unknown, oldest first."""
    if api := remote(tenant):
        cases = api.items(resolution.Case, "/operations", limit)
    else:
        installation = open_for(tenant)
        payloads = Payloads(installation.database, installation.vault)
        with installation.database.connect() as connection:
            found = records.page(connection, tenant, records.UNSETTLED, limit=limit)
            cases = [resolution.case(connection, payloads, operation) for operation in found]
    if as_json:
        return print_json({"items": cases})
    rows = ((c.id, c.state, c.since, c.tool, c.user, jsonio.encode(c.arguments).decode()) for c in cases)
    return print_table(
        ("id", "state", "since", "tool", "user", "arguments"), rows, empty="No outcome is unknown."
    )


@group.command()
def resolve(
    tenant: Tenant,
    operation: Annotated[str, typer.Argument(help="Its id, as `operation list` shows it.")],
    happened: Annotated[bool, typer.Option("--happened/--did-not-happen", help="As seen downstream.")],
    as_json: AsJson = False,
) -> None:
    """Say what became of a write, which frees its target. One that did not happen can be made again."""
    if api := remote(tenant):
        where = route("operations", operation, "resolve")
        state = api.post(resolution.Case, where, {"happened": happened}).state
    else:
        with open_for(tenant).database.transaction(tenant) as tx:
            state = resolution.resolve(tx, COMMAND_LINE, operation, happened=happened).state
    if as_json:
        print_json({"id": operation, "state": state})
    else:
        typer.echo(f"{operation} is on record as {state}.")

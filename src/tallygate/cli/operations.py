"""`tallygate operation`."""

from typing import Annotated

import typer

from tallygate.api import operations as operations_api
from tallygate.cli.gateway import reach
from tallygate.cli.output import AsJson, Limit, Tenant, print_json, print_table
from tallygate.core import jsonio

group = typer.Typer()


@group.command("list")
def listing(tenant: Tenant, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List the writes whose outcome is unknown, oldest first."""
    cases = reach(tenant).items(operations_api.list_operations, limit)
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
    state = (
        reach(tenant).ask(operations_api.resolve, operation, operations_api.Finding(happened=happened)).state
    )
    if as_json:
        print_json({"id": operation, "state": state})
    else:
        typer.echo(f"{operation} is on record as {state}.")

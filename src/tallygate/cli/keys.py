"""`tallygate key`."""

from typing import Annotated

import typer

from tallygate.cli.output import AsJson, print_json
from tallygate.cli.store import changing, open_for
from tallygate.core.callers import COMMAND_LINE, Scope
from tallygate.identity import Grant

group = typer.Typer()


@group.command()
def create(tenant: str, scope: Annotated[list[Scope], typer.Option()], as_json: AsJson = False) -> None:
    installation = open_for(tenant)
    with changing(installation, tenant) as tx:
        key = installation.keys.create(tx, COMMAND_LINE, Grant(scopes=scope))
    print_json(key)

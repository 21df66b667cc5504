"""`tallygate alerts`."""

from typing import Annotated

import typer

from tallygate.alerts import page
from tallygate.cli.output import AsJson, Limit, print_json, print_table
from tallygate.cli.store import open_for
from tallygate.core.callers import SYSTEM


def alerts(
    tenant: Annotated[str | None, typer.Option(help="Only this tenant's.")] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List recent alerts, newest first."""
    with open_for(SYSTEM if tenant is None else tenant).database.connect() as connection:
        found = page(connection, tenant, limit=limit)
    if as_json:
        return print_json({"items": found})
    rows = ((alert.time, alert.tenant, alert.kind, alert.message) for alert in found)
    return print_table(("time", "tenant", "kind", "message"), rows, empty="No alerts.")

"""`tallygate alerts`."""

from typing import Annotated

import typer

from tallygate.alerts import Alert, acknowledge, get, page
from tallygate.app.installation import Installation
from tallygate.cli.mode import remote, route
from tallygate.cli.output import AsJson, Limit, print_json, print_table
from tallygate.cli.store import open_for
from tallygate.core.callers import COMMAND_LINE, SYSTEM


def alerts(
    tenant: Annotated[str | None, typer.Option(help="Only this tenant's.")] = None,
    only_open: Annotated[bool, typer.Option("--open", help="Only those not yet acknowledged.")] = False,
    seen: Annotated[
        list[str] | None,
        typer.Option("--acknowledge", metavar="ID", help="Record that you have seen this one. Repeatable."),
    ] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List recent alerts, newest first, or acknowledge some."""
    if api := remote(tenant):
        named = [api.post(Alert, route("alerts", alert_id, "acknowledge")) for alert_id in seen or ()]
        found = named or api.items(Alert, "/alerts", limit, open=only_open)
    else:
        installation = open_for(SYSTEM if tenant is None else tenant)
        with installation.database.connect() as connection:
            named = [get(connection, tenant, alert_id) for alert_id in seen or ()]
            found = named or page(connection, tenant, limit=limit, only_open=only_open)
        if named:
            found = [_acknowledged(installation, alert) for alert in named]
    if as_json:
        return print_json({"items": found})
    rows = ((a.id, a.time, a.tenant, a.kind, a.acknowledged_at or "", a.message) for a in found)
    return print_table(("id", "time", "tenant", "kind", "acknowledged", "message"), rows, empty="No alerts.")


def _acknowledged(installation: Installation, alert: Alert) -> Alert:
    with installation.database.transaction(alert.tenant) as tx:
        return acknowledge(tx, COMMAND_LINE, alert.id)

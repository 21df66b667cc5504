"""`tallygate alerts`."""

from typing import Annotated

import typer

from tallygate.api import alerts as alerts_api
from tallygate.cli.gateway import reach_widest
from tallygate.cli.output import AsJson, Limit, print_json, print_table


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
    gateway = reach_widest(tenant)
    named = [gateway.ask(alerts_api.acknowledge_alert, alert_id) for alert_id in seen or ()]
    found = named or gateway.items(alerts_api.list_alerts, limit, open=only_open)
    if as_json:
        return print_json({"items": found})
    rows = ((a.id, a.time, a.tenant, a.kind, a.acknowledged_at or "", a.message) for a in found)
    return print_table(("id", "time", "tenant", "kind", "acknowledged", "message"), rows, empty="No alerts.")

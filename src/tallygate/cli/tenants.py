"""`tallygate tenant`."""

from typing import Annotated, Literal

import typer

from tallygate.app.apply import catch_up
from tallygate.app.installation import Installation
from tallygate.cli.output import AsJson, note, print_fields, print_json, print_table
from tallygate.cli.store import changing, open_for
from tallygate.config.loader import checked
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.errors import Refusal
from tallygate.core.money import to_text
from tallygate.identity import Tenant, tenants

group = typer.Typer()

Name = Annotated[str, typer.Argument(metavar="TENANT", help="The tenant's name.")]
Budget = Annotated[str | None, typer.Option(metavar="AMOUNT", help="The most it may spend in a month.")]
Fraction = Annotated[str | None, typer.Option(metavar="SHARE", help="Of the budget, in any 60 minutes.")]
Guard = Annotated[Literal["enforce", "alert"] | None, typer.Option(help="`alert` is for tuning the share.")]
Rate = Annotated[int | None, typer.Option(help="For model calls, and again for tool calls.")]
Models = Annotated[
    list[str] | None, typer.Option("--model", help="A model it may use; * is any. Repeatable.")
]


@group.command()
def create(
    name: Name,
    monthly_budget: Budget = None,
    hourly_fraction: Fraction = None,
    spend_guard: Guard = None,
    requests_per_minute: Rate = None,
    models: Models = None,
    as_json: AsJson = False,
) -> None:
    """Make a tenant that the config file does not declare."""
    given = _given(monthly_budget, hourly_fraction, spend_guard, requests_per_minute, models)
    new = checked(tenants.NewTenant, {"name": name, **given})
    installation = _caught_up()
    with installation.database.transaction(name) as tx:
        tenant = tenants.create(tx, installation.vault, COMMAND_LINE, new)
    _print(tenant, as_json)


@group.command("list")
def listing(as_json: AsJson = False) -> None:
    """List all tenants."""
    with _caught_up().database.connect() as connection:
        found = tenants.every(connection)
    if as_json:
        return print_json({"items": [tenant.info() for tenant in found]})
    rows = [_fields(tenant) for tenant in found]
    return print_table(
        list(rows[0]) if rows else [], (list(row.values()) for row in rows), empty="No tenants."
    )


@group.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """Show a tenant's limits."""
    with _caught_up().database.connect() as connection:
        _print(tenants.get(connection, name), as_json)


@group.command("set")
def change(
    name: Name,
    monthly_budget: Budget = None,
    hourly_fraction: Fraction = None,
    spend_guard: Guard = None,
    requests_per_minute: Rate = None,
    models: Models = None,
    as_json: AsJson = False,
) -> None:
    """Change the limits that are given, and keep the rest."""
    given = _given(monthly_budget, hourly_fraction, spend_guard, requests_per_minute, models)
    installation = open_for(name)
    with changing(installation, name) as tx:
        tenant = tenants.change(tx, installation.vault, COMMAND_LINE, given)
    _print(tenant, as_json)


@group.command()
def remove(name: Name, as_json: AsJson = False) -> None:
    """Make a tenant's keys stop working. Its data and its name are kept."""
    with changing(_caught_up(), name) as tx:
        tenants.remove(tx, COMMAND_LINE)
        tenant = tenants.get(tx.connection, name)
    _print(tenant, as_json)


@group.command()
def restore(name: Name, as_json: AsJson = False) -> None:
    """Bring a removed tenant back, with its keys."""
    installation = open_for(name)
    with changing(installation, name) as tx:
        tenant = tenants.restore(tx, installation.vault, COMMAND_LINE)
    _print(tenant, as_json)


def _given(*values: object) -> dict[str, object]:
    names = ("monthly_budget", "hourly_fraction", "spend_guard", "requests_per_minute", "models")
    return {name: value for name, value in zip(names, values, strict=True) if value is not None}


def _caught_up() -> Installation:
    installation = Installation()
    try:
        catch_up(installation, with_servers=False)
    except Refusal as refusal:
        note(f"warning: the config file was not applied:\n{refusal}")
    return installation


def _fields(tenant: Tenant) -> dict[str, object]:
    caps, settings = tenant.caps, tenant.settings
    return {
        "name": tenant.name,
        "status": "active" if tenant.active else "removed",
        "source": "config" if tenant.in_config else "database",
        "month": to_text(caps.month or 0),
        "hour": to_text(caps.hour or 0) + ("" if settings.spend_guard == "enforce" else " (alert only)"),
        "requests/min": caps.requests_per_minute,
        "models": "*" if settings.models is None else ",".join(settings.models),
    }


def _print(tenant: Tenant, as_json: bool) -> None:
    if as_json:
        print_json(tenant.info())
    else:
        print_fields(_fields(tenant))

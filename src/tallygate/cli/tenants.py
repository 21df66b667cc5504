"""`tallygate tenant`."""

from dataclasses import dataclass
from typing import Annotated, Literal

import typer

from tallygate.api import tenants as tenants_api
from tallygate.app.apply import catch_up
from tallygate.app.installation import Installation
from tallygate.cli.gateway import Gateway, reach
from tallygate.cli.options import spread
from tallygate.cli.output import AsJson, note, print_fields, print_json, print_table
from tallygate.cli.store import open_for
from tallygate.config.loader import checked
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.core.money import to_nano, to_text
from tallygate.identity import tenants
from tallygate.identity.tenants import TenantInfo

group = typer.Typer()

Name = Annotated[str, typer.Argument(metavar="TENANT", help="The tenant's name.")]


@dataclass
class Limits:
    monthly_budget: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="The most it may spend in a month.")
    ] = None
    hourly_fraction: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Of the budget, in any 60 minutes.")
    ] = None
    spend_guard: Annotated[
        Literal["enforce", "alert"] | None, typer.Option(help="`alert` is for tuning the share.")
    ] = None
    requests_per_minute: Annotated[
        int | None, typer.Option(help="For model calls, and again for tool calls.")
    ] = None
    models: Annotated[
        list[str] | None, typer.Option("--model", help="A model it may use; * is any. Repeatable.")
    ] = None


@group.command()
@spread
def create(name: Name, limits: Limits, as_json: AsJson = False) -> None:
    """Make a tenant that the config file does not declare."""
    new = checked(tenants.NewTenant, {"name": name, **_given(limits)})
    _print(_operator().ask(tenants_api.create_tenant, new), as_json)


@group.command("list")
def listing(as_json: AsJson = False) -> None:
    """List all tenants."""
    found = _operator().items(tenants_api.list_tenants)
    if as_json:
        return print_json({"items": found})
    rows = [_fields(tenant) for tenant in found]
    return print_table(
        list(rows[0]) if rows else [], (list(row.values()) for row in rows), empty="No tenants."
    )


@group.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """Show a tenant's limits."""
    _print(_operator().ask(tenants_api.read_tenant, name), as_json)


@group.command("set")
@spread
def change(name: Name, limits: Limits, as_json: AsJson = False) -> None:
    """Change the limits that are given, and keep the rest."""
    gateway = reach(SYSTEM, lambda _: open_for(name))
    _print(gateway.ask(tenants_api.change_tenant, name, checked(TenantSettings, _given(limits))), as_json)


@group.command()
def remove(name: Name, as_json: AsJson = False) -> None:
    """Make a tenant's keys stop working. Its data and its name are kept."""
    gateway = _operator()
    gateway.ask(tenants_api.remove_tenant, name)
    _print(gateway.ask(tenants_api.read_tenant, name), as_json)


@group.command()
def restore(name: Name, as_json: AsJson = False) -> None:
    """Bring a removed tenant back, with its keys."""
    _print(reach(SYSTEM, lambda _: open_for(name)).ask(tenants_api.restore_tenant, name), as_json)


def _given(limits: Limits) -> dict[str, object]:
    return {name: value for name, value in vars(limits).items() if value is not None}


def _operator() -> Gateway:
    return reach(SYSTEM, lambda _: _caught_up())


def _caught_up() -> Installation:
    installation = Installation()
    try:
        catch_up(installation, with_servers=False)
    except Refusal as refusal:
        note(f"warning: the config file was not applied:\n{refusal}")
    return installation


def _fields(tenant: TenantInfo) -> dict[str, object]:
    hour = to_text(to_nano(tenant.monthly_budget * tenant.hourly_fraction))
    return {
        "name": tenant.name,
        "status": "active" if tenant.active else "removed",
        "source": "config" if tenant.in_config else "database",
        "month": to_text(to_nano(tenant.monthly_budget)),
        "hour": hour + ("" if tenant.spend_guard == "enforce" else " (alert only)"),
        "requests/min": tenant.requests_per_minute,
        "models": "*" if tenant.models is None else ",".join(tenant.models),
    }


def _print(tenant: TenantInfo, as_json: bool) -> None:
    if as_json:
        print_json(tenant)
    else:
        print_fields(_fields(tenant))

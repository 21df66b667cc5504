"""`tallygate key`."""

from dataclasses import replace
from typing import Annotated

import typer

from tallygate import switches
from tallygate.app.installation import Installation
from tallygate.cli.mode import remote, route
from tallygate.cli.output import AsJson, note, print_fields, print_json, print_table
from tallygate.cli.store import changing, open_for
from tallygate.config.loader import checked
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE, SYSTEM, Scope
from tallygate.core.errors import Refusal
from tallygate.identity import Grant, NewKey, keys
from tallygate.identity.keys import KeyInfo

group = typer.Typer()

KeyId = Annotated[str, typer.Argument(metavar="KEY_ID", help="As `key list` shows it.")]
Operator = Annotated[bool, typer.Option("--operator", help="The operator's keys, which manage tenants.")]


@group.command()
def create(
    words: Annotated[list[str] | None, typer.Argument(metavar="TENANT", help="Whose key it is.")] = None,
    scope: Annotated[list[str] | None, typer.Option(help=f"One or more of: {', '.join(Scope)}.")] = None,
    operator: Operator = False,
    name: Annotated[str | None, typer.Option(help="A note on what it is for.")] = None,
    user: Annotated[
        list[str] | None, typer.Option(help="A user it may act for; * is any. Repeatable.")
    ] = None,
    agent: Annotated[
        list[str] | None, typer.Option(help="An agent it may name; * is any. Repeatable.")
    ] = None,
    tool: Annotated[
        list[str] | None, typer.Option(help="Only this SERVER or SERVER/TOOL. Repeatable.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="Only this model; * is a wildcard. Repeatable.")
    ] = None,
    expires: Annotated[str | None, typer.Option(help="Like 90d, or 2030-01-31. Default: never.")] = None,
    monthly_budget: Annotated[str | None, typer.Option(metavar="AMOUNT", help="A cap of its own.")] = None,
    hourly_budget: Annotated[str | None, typer.Option(metavar="AMOUNT", help="For any 60 minutes.")] = None,
    requests_per_minute: Annotated[int | None, typer.Option(help="A rate limit of its own.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it this once."""
    # In `--scope a b`, the parser hands over `b` as an argument, beside the tenant.
    arguments = sorted(words or [], key=lambda word: word in tuple(Scope))
    tenant = _owner(arguments.pop(0) if arguments and not operator else None, operator)
    if not scope and not operator:
        raise Refusal("a key needs a scope", hint=f"add --scope with one or more of: {', '.join(Scope)}")
    scopes = " ".join([*(scope or [Scope.ADMIN, Scope.AUDIT]), *arguments]).replace(",", " ").split()
    grant = checked(
        Grant,
        {
            "scopes": list(dict.fromkeys(scopes)),
            "name": name,
            "users": user,
            "agents": agent,
            "tools": tool or None,
            "models": model or None,
            "monthly_budget": monthly_budget,
            "hourly_budget": hourly_budget,
            "requests_per_minute": requests_per_minute,
        },
    )
    if api := remote():
        # The operator's key makes a tenant's by another route than the tenant's own admin.
        holder = next((one.tenant for one in api.items(KeyInfo, "/keys", 1)), tenant)
        where = route("tenants", tenant) if holder == SYSTEM != tenant else ""
        wanted = grant.model_dump(mode="json", exclude_none=True) | {"expires": expires}
        key = (api if where else replace(api, tenant=tenant)).post(NewKey, f"{where}/keys", wanted)
    else:
        installation = open_for(tenant)
        with installation.database.transaction(tenant) as tx:
            key = installation.keys.create(tx, COMMAND_LINE, grant, keys.expiry(expires))
    _print_new(key, as_json)


@group.command("list")
def listing(
    tenant: Annotated[str | None, typer.Argument(help="Whose keys to list.")] = None,
    operator: Operator = False,
    as_json: AsJson = False,
) -> None:
    """List a tenant's keys, without their secrets."""
    owner = _owner(tenant, operator)
    if api := remote(owner):
        found, standing = api.items(KeyInfo, "/keys"), api.items(switches.Switch, "/switches")
    else:
        with open_for(owner).database.connect() as connection:
            found = [key.info() for key in keys.page(connection, owner)]
            standing = switches.listing(connection, owner)
    if as_json:
        return print_json({"items": found})
    stopped = {switch.target for switch in standing if switch.kind is switches.Kind.KEY}
    status = {k.id: "stopped" if k.status == "active" and k.id in stopped else k.status for k in found}
    rows = ((k.id, status[k.id], ",".join(k.scopes), ",".join(k.users), k.expires_at, k.name) for k in found)
    return print_table(("id", "status", "scopes", "users", "expires", "name"), rows, empty="No keys.")


@group.command()
def rotate(
    key_id: KeyId,
    grace: Annotated[str, typer.Option(help="How long the old secret still works, like 15m or 1d.")] = "0s",
    as_json: AsJson = False,
) -> None:
    """Give a key a new secret. Its id, rights and spend stay."""
    if api := remote():
        key = api.post(NewKey, route("keys", key_id, "rotate"), {"grace": grace})
    else:
        installation, tenant = _open_for_key(key_id)
        with changing(installation, tenant) as tx:
            key = installation.keys.rotate(tx, COMMAND_LINE, key_id, clock.parse_duration(grace))
    _print_new(key, as_json)


@group.command()
def revoke(key_id: KeyId, as_json: AsJson = False) -> None:
    """End a key for good. To pause one, use `tallygate stop key`."""
    if api := remote():
        key = api.call(KeyInfo, "DELETE", route("keys", key_id))
    else:
        with changing(*_open_for_key(key_id)) as tx:
            key = keys.revoke(tx, COMMAND_LINE, key_id).info()
    if as_json:
        print_json(key)
    else:
        typer.echo(f"Revoked {key.id}.")


def _owner(tenant: str | None, operator: bool) -> str:
    if operator == (tenant is not None):
        raise Refusal("name either a tenant or --operator")
    return SYSTEM if tenant is None else tenant


def _open_for_key(key_id: str) -> tuple[Installation, str]:
    installation = Installation()
    with installation.database.connect() as connection:
        return installation, keys.tenant_of(connection, key_id)


def _print_new(key: NewKey, as_json: bool) -> None:
    if as_json:
        print_json(key)
    else:
        print_fields({"id": key.id, "key": key.key})
        note("The key is shown only this once.")

"""`tallygate key`."""

from typing import Annotated

import typer

from tallygate import switches
from tallygate.api import keys as keys_api
from tallygate.api import switches as switches_api
from tallygate.cli.gateway import Gateway, reach, reach_owner
from tallygate.cli.mode import is_remote
from tallygate.cli.output import AsJson, note, print_fields, print_json, print_table, tell
from tallygate.config.loader import checked
from tallygate.core.callers import SYSTEM, Scope
from tallygate.core.errors import Refusal
from tallygate.identity import NewKey, keys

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
    wanted = checked(
        keys_api.KeyRequest,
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
            "expires": expires,
        },
    )
    _print_new(_create(tenant, wanted), as_json)


@group.command("list")
def listing(
    tenant: Annotated[str | None, typer.Argument(help="Whose keys to list.")] = None,
    operator: Operator = False,
    as_json: AsJson = False,
) -> None:
    """List a tenant's keys, without their secrets."""
    gateway = reach(_owner(tenant, operator))
    found = gateway.items(keys_api.list_keys)
    if as_json:
        return print_json({"items": found})
    standing = gateway.ask(switches_api.list_switches).items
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
    _print_new(_holder_of(key_id).ask(keys_api.rotate_key, key_id, keys_api.Rotation(grace=grace)), as_json)


@group.command()
def revoke(key_id: KeyId, as_json: AsJson = False) -> None:
    """End a key for good. To pause one, use `tallygate stop key`."""
    key = _holder_of(key_id).ask(keys_api.revoke_key, key_id)
    tell(key, f"Revoked {key.id}.", as_json)


def _create(tenant: str, wanted: keys_api.KeyRequest) -> NewKey:
    """The operator's key makes a tenant's by another route than the tenant's own admin does."""
    if is_remote() and any(
        key.tenant == SYSTEM != tenant for key in reach(None).items(keys_api.list_keys, 1)
    ):
        from tallygate.api.tenants import create_tenant_key

        return reach(SYSTEM).ask(create_tenant_key, tenant, wanted)
    return reach(tenant).ask(keys_api.create_key, wanted)


def _owner(tenant: str | None, operator: bool) -> str:
    if operator == (tenant is not None):
        raise Refusal("name either a tenant or --operator")
    return SYSTEM if tenant is None else tenant


def _holder_of(key_id: str) -> Gateway:
    return reach_owner(lambda connection: keys.tenant_of(connection, key_id))


def _print_new(key: NewKey, as_json: bool) -> None:
    if as_json:
        print_json(key)
    else:
        print_fields({"id": key.id, "key": key.key})
        note("The key is shown only this once.")

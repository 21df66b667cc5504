"""`tallygate secret`."""

import re
from dataclasses import astuple
from enum import StrEnum
from typing import Annotated

import typer

from tallygate import audit
from tallygate.api import upkeep as upkeep_api
from tallygate.app.installation import Installation
from tallygate.cli.gateway import reach
from tallygate.cli.output import AsJson, Tenant, note, print_json, print_table
from tallygate.core.callers import COMMAND_LINE, SYSTEM
from tallygate.core.errors import Refusal, quoted
from tallygate.store.rotation import rotating
from tallygate.upstreams.credentials import revocation

group = typer.Typer()


class Step(StrEnum):
    ADD = "add"
    USE = "use"
    FINISH = "finish"


@group.command("list")
def listing(as_json: AsJson = False) -> None:
    """Count the encrypted values of each tenant, by kind. No command shows a value."""
    items = reach(SYSTEM).ask(upkeep_api.count_secrets).items
    if as_json:
        return print_json({"items": items})
    return print_table(["tenant", "kind", "count"], map(astuple, items), empty="Nothing is stored.")


@group.command("rotate-master")
def rotate_master(
    step: Annotated[
        Step | None,
        typer.Option(help="Run one step, to copy secrets/master.keys to the other machines after each."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Encrypt everything under a new master key. Workers keep running; if it is cut short, run it again."""
    installation, count = Installation(), 0
    steps = [step] if step else list(Step)
    with rotating(installation.vault, installation.database) as rotation:
        if Step.ADD in steps:
            rotation.add()
        if Step.USE in steps:
            rotation.use()
        if Step.FINISH in steps:
            count = rotation.finish()
    done = {"steps": steps, "reencrypted": count}
    with installation.database.transaction(SYSTEM) as tx:
        audit.record(tx, COMMAND_LINE, "secret.rotate_master", detail=done)
    if as_json:
        print_json(done)
    elif Step.FINISH in steps:
        note(f"Encrypted {count:,} values anew and dropped the old key. Back up {installation.vault.path}.")
    else:
        note(f"Copy {installation.vault.path} to every other machine before the next step.")


@group.command()
def disconnect(
    server: Annotated[
        str, typer.Argument(metavar="TENANT/SERVER", help="The server that the tokens are for.")
    ],
    user: Annotated[str, typer.Option(help="The user whose account it is.")],
    as_json: AsJson = False,
) -> None:
    """Delete a user's tokens for a server, and ask its provider to revoke them."""
    tenant, slash, name = server.partition("/")
    if not slash:
        raise Refusal(f"{quoted(server)} does not name a server", hint="write TENANT/SERVER")
    account = upkeep_api.UserAccount(server=name, user=user)
    revoked = reach(tenant).ask(upkeep_api.disconnect_user, account).revoked_at_provider
    if as_json:
        return print_json({"revoked_at_provider": revoked})
    return note(
        "Disconnected." + ("" if revoked else " The provider has not confirmed that the tokens are void.")
    )


@group.command("revoke-token")
def revoke_token(
    tenant: Tenant,
    jti: Annotated[str, typer.Argument(help="The token's jti claim.")],
    as_json: AsJson = False,
) -> None:
    """Revoke a token that the gateway signed. A server that introspects then turns it down."""
    if not re.fullmatch(revocation.TOKEN_ID, jti):
        raise Refusal("this is not a token's jti claim", hint="it has 32 hex digits")
    reach(tenant).ask(upkeep_api.revoke_token, jti)
    return print_json({"revoked": jti}) if as_json else note("Revoked.")

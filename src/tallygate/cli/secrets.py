"""`tallygate secret`."""

import asyncio
import re
from collections import Counter
from enum import StrEnum
from typing import Annotated

import typer
from sqlalchemy import select

from tallygate import audit
from tallygate.app.installation import Installation
from tallygate.cli.output import AsJson, Tenant, note, print_json, print_table
from tallygate.cli.store import changing, open_for
from tallygate.core.callers import COMMAND_LINE, SYSTEM
from tallygate.core.errors import Refusal, quoted
from tallygate.store import let_workers_catch_up
from tallygate.store.rotation import rotating
from tallygate.store.tables import sealed

group = typer.Typer()


class Step(StrEnum):
    ADD = "add"
    USE = "use"
    FINISH = "finish"


@group.command("list")
def listing(as_json: AsJson = False) -> None:
    """Count the encrypted values of each tenant, by kind. No command shows a value."""
    with Installation().database.connect() as connection:
        rows = connection.execute(select(sealed.c.tenant, sealed.c.name))
        counts = sorted(Counter((tenant, name.partition("/")[0]) for tenant, name in rows).items())
    items = [{"tenant": tenant, "kind": kind, "count": count} for (tenant, kind), count in counts]
    if as_json:
        return print_json({"items": items})
    return print_table(
        ["tenant", "kind", "count"], [list(i.values()) for i in items], empty="Nothing is stored."
    )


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
    from tallygate.app.credentials import broker_for
    from tallygate.egress import Egress
    from tallygate.registry import records
    from tallygate.upstreams.credentials import Connections

    tenant, slash, name = server.partition("/")
    if not slash:
        raise Refusal(f"{quoted(server)} does not name a server", hint="write TENANT/SERVER")
    installation = open_for(tenant)
    with installation.database.connect() as connection:
        target = records.get(connection, installation.vault, tenant, name).server.target

    async def forget() -> bool:
        egress = Egress()
        connections = Connections(broker_for(installation, egress), installation.database, installation.vault)
        try:
            return await connections.disconnect(target, COMMAND_LINE, user)
        finally:
            await egress.close()

    revoked = asyncio.run(forget())
    let_workers_catch_up()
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
    from tallygate.upstreams.credentials import revocation

    if not re.fullmatch(revocation.TOKEN_ID, jti):
        raise Refusal("this is not a token's jti claim", hint="it has 32 hex digits")
    with changing(open_for(tenant), tenant) as tx:
        revocation.revoke(tx, COMMAND_LINE, jti)
    return print_json({"revoked": jti}) if as_json else note("Revoked.")

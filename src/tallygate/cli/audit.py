"""`tallygate audit`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tallygate import audit
from tallygate.app.installation import Installation
from tallygate.cli.explain import explain
from tallygate.cli.output import AlwaysJson, AsJson, print_json, visible
from tallygate.cli.store import open_for
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.identity import tenants
from tallygate.store import Home, Secrets
from tallygate.store.secrets import ROOT_KEY

group = typer.Typer()
group.command()(explain)

Tenant = Annotated[str, typer.Argument(help=f"A tenant, or {SYSTEM} for what belongs to none.")]


@group.command()
def export(
    tenant: Tenant,
    after: Annotated[int, typer.Option(min=0, max=2**62, help="Only events after this `seq`.")] = 0,
    run: Annotated[str | None, typer.Option(help="Only the events of this run.")] = None,
    _as_json: AlwaysJson = False,
) -> None:
    """Print a tenant's events as JSON Lines. Only a whole export can be verified."""
    with open_for(tenant).database.connect() as connection:
        while page := audit.export(connection, tenant, after=after, run=run):
            sys.stdout.buffer.write("".join(f"{line}\n" for _, line in page).encode())
            after = page[-1][0]


@group.command()
def checkpoint(tenant: Tenant, _as_json: AlwaysJson = False) -> None:
    """Verify a tenant's chain, and print a signed checkpoint. Keep it away from the gateway."""
    installation = open_for(tenant)
    with installation.database.connect() as connection:
        print_json(installation.notary.sign(connection, tenant))


@group.command("public-key")
def public_key(as_json: AsJson = False) -> None:
    """Print the key that signs checkpoints, for a verifier to pin."""
    key = Installation().notary.public_key
    if as_json:
        print_json({"public_key": key})
    else:
        typer.echo(key)


@group.command()
def verify(
    tenant: Annotated[str | None, typer.Argument(help="Only this tenant's chain. Default: all.")] = None,
    file: Annotated[Path | None, typer.Option(help="Check this export, and not the store.")] = None,
    checkpoints: Annotated[
        list[Path] | None, typer.Option("--checkpoint", help="The chain must hold this. Repeatable.")
    ] = None,
    pinned: Annotated[
        str | None, typer.Option("--public-key", help="In hex. Default: this installation's own.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check the store or an export, and name the first bad record. An export needs no installation."""
    signed = [audit.Checkpoint.parse(path.read_bytes()) for path in checkpoints or ()]
    anchors = [one.anchor(_own_public_key() if pinned is None else pinned, tenant) for one in signed]
    if file:
        with file.open("rb") as lines:
            verdicts = [audit.verify_export(lines, anchors, tenant)]
    else:
        verdicts = _verify_store(tenant, anchors)
    bad = [verdict for verdict in verdicts if not verdict.ok]
    if as_json:
        first = asdict(bad[0]) if bad else {}
        print_json({"ok": not bad, **first, "chains": verdicts})
    else:
        typer.echo("\n".join(visible(_sentence(verdict)) for verdict in verdicts))
    raise typer.Exit(1 if bad else 0)


def _verify_store(only: str | None, anchors: list[audit.Anchor]) -> list[audit.Verdict]:
    home = Home.find()
    if not is_installed(home):
        raise Refusal(f"there is no installation in {home.path}", hint="set TALLYGATE_HOME, or use --file")
    installation = Installation()
    with installation.database.connect() as connection:
        names = {SYSTEM, *installation.notary.chains(connection), *(anchor.tenant for anchor in anchors)}
        names.update(tenant.name for tenant in tenants.every(connection))
        if only is not None and only not in names:
            tenants.get(connection, only)
        return [
            installation.notary.verify(connection, name, [a for a in anchors if a.tenant == name])
            for name in sorted(names)
            if only in (None, name)
        ]


def _own_public_key() -> str:
    home = Home.find()
    if not is_installed(home):
        raise Refusal(
            "there is no public key to check the checkpoint with; the one inside it proves nothing",
            hint="add --public-key, with what `tallygate audit public-key` prints on the gateway",
        )
    return audit.Notary(home, Secrets(home)).public_key


def is_installed(home: Home) -> bool:
    return (home.path / "secrets" / ROOT_KEY).exists()


def _sentence(verdict: audit.Verdict) -> str:
    name = verdict.tenant or "the export"
    if not verdict.ok:
        return f"{name}: record {verdict.first_bad} is bad: {verdict.problem}"
    if verdict.checkpoint is None:
        return (
            f"{name}: {verdict.events} records agree; with no checkpoint, a cut or a rewrite would not show"
        )
    return f"{name}: {verdict.events} records agree, and a checkpoint vouches for {verdict.checkpoint}"

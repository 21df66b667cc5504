"""`tallygate audit`."""

import asyncio
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tallygate import audit
from tallygate.api import checkpoints as checkpoints_api
from tallygate.app.apply import file_in_use
from tallygate.app.installation import Installation
from tallygate.cli.audit_export import export
from tallygate.cli.explain import explain
from tallygate.cli.gateway import reach, reach_widest
from tallygate.cli.mode import is_remote
from tallygate.cli.output import AlwaysJson, AsJson, note, print_json, tell, visible, working
from tallygate.cli.store import is_installed
from tallygate.config import load_section
from tallygate.config.checkpoints import Checkpoints
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.identity import tenants
from tallygate.incident.checkpoints import Kept, fetch, in_folder, last_round
from tallygate.store import Home, Secrets

group = typer.Typer()
group.command()(explain)
group.command()(export)

Tenant = Annotated[str, typer.Argument(help=f"A tenant, or {SYSTEM} for what belongs to none.")]
Pinned = Annotated[str | None, typer.Option("--public-key", help="In hex. Default: this installation's own.")]

_WITHOUT_EXPORTS = "--no-exported checks the store without them"


@group.command()
def checkpoint(tenant: Tenant, _as_json: AlwaysJson = False) -> None:
    """Verify a tenant's chain, and print a signed checkpoint. Keep it away from the gateway."""
    with working("Verifying"):
        signed = reach(tenant).ask(checkpoints_api.sign_checkpoint)
    print_json(signed)


@group.command()
def send(as_json: AsJson = False) -> None:
    """Export checkpoints now, to where the config file's `checkpoints` says."""
    done = reach(SYSTEM).ask(checkpoints_api.export_checkpoints)
    tell(done, f"Checkpoints sent: {done.sent}.", as_json)
    for what, problem in done.problems.items():
        note(visible(f"error: {what}: {problem}"))
    raise typer.Exit(int(bool(done.problems)))


@group.command("public-key")
def public_key(as_json: AsJson = False) -> None:
    """Print the key that signs checkpoints, for a verifier to pin."""
    key = _public_key()
    tell({"public_key": key}, key, as_json)


@group.command()
def verify(
    tenant: Annotated[str | None, typer.Argument(help="Only this tenant's chain. Default: all.")] = None,
    file: Annotated[Path | None, typer.Option(help="Check this export, and not the store.")] = None,
    checkpoints: Annotated[
        list[Path] | None,
        typer.Option("--checkpoint", help="The chain must hold this one, or all in this folder. Repeatable."),
    ] = None,
    pinned: Pinned = None,
    exported: Annotated[
        bool, typer.Option(help="Check the store against the checkpoints that were exported.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Check the store or an export, and name the first bad record. An export needs no installation."""
    remote = reach(tenant) if is_remote() and not file else None
    installation = None if file or remote else installed()
    if remote and checkpoints and pinned is None:
        pinned = _public_key()
    kept = kept_checkpoints(checkpoints or [], installation if exported else None, pinned, tenant)
    with working("Verifying"):
        if installation:
            verdicts = verify_store(installation, tenant, kept.anchors)
        elif remote:
            verdicts = [
                remote.ask(
                    checkpoints_api.verify_against_anchors, checkpoints_api.Anchors(anchors=kept.anchors)
                )
            ]
        elif file:
            key = pinned or (own_public_key() if is_installed(Home.find()) else None)
            with file.open("rb") as lines:
                verdicts = [audit.verify_export(lines, kept.anchors, tenant, key)]
    if remote and exported:
        note(
            "note: only the key's own chain was checked, and not against the checkpoints that were exported."
        )
    bad = [verdict for verdict in verdicts if not verdict.ok]
    if as_json:
        first = asdict(bad[0]) if bad else {}
        print_json({**first, "ok": not (bad or kept.unsigned), "chains": verdicts, "unsigned": kept.unsigned})
    else:
        typer.echo("\n".join(visible(_sentence(verdict)) for verdict in verdicts))
    for place in kept.unsigned:
        note(visible(f"error: {place} is not a checkpoint that the pinned key signed"))
    raise typer.Exit(1 if bad or kept.unsigned else 0)


def kept_checkpoints(
    paths: list[Path], exporter: Installation | None, pinned: str | None, tenant: str | None
) -> Kept:
    """The checkpoints in `paths`, and those that `exporter` has sent to a folder or a bucket."""
    kept, found = Kept(), dict[str, bytes]()
    wanted = _destinations(exporter) if exporter else None
    if not (paths or wanted):
        return kept
    key = own_public_key() if pinned is None else pinned
    for path in paths:
        if not path.is_dir():
            kept.anchors.append(audit.Checkpoint.parse(path.read_bytes()).anchor(key, tenant))
        elif inside := in_folder(path):
            found |= inside
        else:
            raise Refusal(f"there is no checkpoint in {path}")
    if exporter and wanted and (wanted.folder or wanted.s3):
        found |= _exported(exporter, wanted, tenant)
    kept.add(found, key)
    return Kept([anchor for anchor in kept.anchors if tenant in (None, anchor.tenant)], kept.unsigned)


def _public_key() -> str:
    return reach_widest(None).ask(checkpoints_api.read_public_key)["public_key"]


def _exported(installation: Installation, wanted: Checkpoints, tenant: str | None) -> dict[str, bytes]:
    with installation.database.connect() as connection:
        expected = tenant is None and last_round(connection).complete_at
    try:
        found = asyncio.run(fetch(wanted, tenant))
    except Refusal as failure:
        raise _unreadable(failure) from None
    if expected and not found:
        raise Refusal("checkpoints were exported, and none of them is there now", hint=_WITHOUT_EXPORTS)
    return found


def _destinations(installation: Installation) -> Checkpoints | None:
    """A database that was put back to before the exports knows nothing of them, but the config file does."""
    with installation.database.connect() as connection:
        applied = installation.deployment(connection).checkpoints
    try:
        return applied or load_section("checkpoints", file_in_use(installation)).checkpoints
    except Refusal as failure:
        raise _unreadable(failure) from None


def _unreadable(failure: Refusal) -> Refusal:
    return Refusal(f"the exported checkpoints cannot be read: {failure.message}", hint=_WITHOUT_EXPORTS)


def installed() -> Installation:
    home = Home.find()
    if not is_installed(home):
        raise Refusal(f"there is no installation in {home.path}", hint="set TALLYGATE_HOME, or use --file")
    return Installation()


def verify_store(
    installation: Installation, only: str | None, anchors: list[audit.Anchor]
) -> list[audit.Verdict]:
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


def own_public_key() -> str:
    home = Home.find()
    if not is_installed(home):
        raise Refusal(
            "there is no public key to check the signature with; the one inside it proves nothing",
            hint="add --public-key, with what `tallygate audit public-key` prints on the gateway",
        )
    return audit.Notary(home, Secrets(home)).public_key


def _sentence(verdict: audit.Verdict) -> str:
    name = verdict.tenant or "the export"
    if not verdict.ok:
        return f"{name}: record {verdict.first_bad} is bad: {verdict.problem}"
    agree = f"{name}: {verdict.events - verdict.pruned} records agree"
    if verdict.pruned:
        agree += f" after the {verdict.pruned} that were pruned"
    if verdict.checkpoint is None:
        return f"{agree}; with no checkpoint, a cut or a rewrite would not show"
    return f"{agree}, and a checkpoint vouches for {verdict.checkpoint}"

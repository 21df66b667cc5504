"""Containing an incident, preserving its evidence and cleaning up."""

import zipfile
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from tallygate.api import incident_response as response_api
from tallygate.api import incidents as incidents_api
from tallygate.cli.audit import Pinned, own_public_key
from tallygate.cli.incidents.shared import Id, owner_of, tell_stage
from tallygate.cli.output import AsJson, note, print_json, print_table, tell, visible
from tallygate.cli.questions import Yes, confirm
from tallygate.config.loader import checked
from tallygate.core import jsonio
from tallygate.core.errors import Conflict, Refusal
from tallygate.incident import Containment, Credentials, Note, evidence
from tallygate.switches import Kind

group = typer.Typer()

KeyIds = Annotated[list[str] | None, typer.Argument(help="Their ids. Default: the incident's key.")]
Folder = Annotated[Path, typer.Argument(help="The bundle's folder.")]


@group.command()
def contain(
    incident_id: Id,
    kind: Annotated[Kind | None, typer.Argument(help="Default: what the incident is about.")] = None,
    target: Annotated[str | None, typer.Argument(help="As for `tallygate stop`.")] = None,
    as_json: AsJson = False,
) -> None:
    """Set a kill switch that `incident recover` answers for."""
    wanted = checked(Containment, {"kind": kind, "target": target})
    incident = owner_of(incident_id).ask(response_api.contain_incident, incident_id, wanted)
    tell_stage(incident, as_json)


@group.command()
def preserve(incident_id: Id, folder: Folder, as_json: AsJson = False) -> None:
    """Write a signed evidence bundle to a new folder. It holds personal data in clear."""
    gateway = owner_of(incident_id)
    gateway.ask(incidents_api.show_incident, incident_id)
    if folder.exists():
        raise Conflict(
            f"{folder} exists already", hint="name a new folder, so that no evidence is overwritten"
        )
    # The gateway lets what it has preserved be purged, so it is asked only once there is a place for it.
    folder.mkdir(0o700, parents=True)
    try:
        archive = gateway.ask(response_api.preserve_evidence, incident_id)
    except Refusal:
        folder.rmdir()
        raise
    with archive.file as file, zipfile.ZipFile(file) as bundle:
        bundle.extractall(folder)
    manifest = msgspec.json.decode((folder / evidence.MANIFEST).read_bytes(), type=evidence.Manifest)
    if as_json:
        print_json(manifest)
    else:
        rows = ((name, file.personal_data or "none") for name, file in manifest.files.items())
        print_table(("file", "personal data"), rows, empty="")
    _warn_of_a_broken_chain(manifest)


@group.command()
def verify(folder: Folder, pinned: Pinned = None, as_json: AsJson = False) -> None:
    """Check every byte of an evidence bundle. With --public-key it needs no installation."""
    manifest = evidence.verify(folder, own_public_key() if pinned is None else pinned)
    sentence = f"The evidence of {manifest.incident} is as it was signed at {manifest.time}."
    tell({"ok": True, **vars(manifest)}, sentence, as_json)
    _warn_of_a_broken_chain(manifest)


@group.command()
def revoke(incident_id: Id, keys: KeyIds = None, as_json: AsJson = False) -> None:
    """Revoke keys, and with them the run tokens that came from them."""
    wanted = checked(Credentials, {"keys": keys})
    revoked = owner_of(incident_id).ask(response_api.revoke_credentials, incident_id, wanted).items
    tell({"items": revoked}, f"Revoked {', '.join(revoked)}.", as_json)


@group.command()
def rotate(incident_id: Id, keys: KeyIds = None, as_json: AsJson = False) -> None:
    """Give keys new secrets, which are shown this once. The old ones stop at once."""
    wanted = checked(Credentials, {"keys": keys})
    rotated = owner_of(incident_id).ask(response_api.rotate_credentials, incident_id, wanted).items
    if as_json:
        return print_json({"items": rotated})
    return print_table(("id", "key"), ((new.id, new.key) for new in rotated), empty="")


@group.command()
def purge(
    incident_id: Id,
    runs: Annotated[
        bool, typer.Option("--runs", help="The affected runs' notes and conversations too.")
    ] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Delete the documents and notes from an incident's source, once an evidence bundle holds them."""
    gateway = owner_of(incident_id)
    source = gateway.ask(incidents_api.show_incident, incident_id).subject.source
    found = gateway.ask(incidents_api.find_affected, incident_id)
    doomed = [*[f"what came from {source!r}"] * bool(source), *[f"what {len(found.runs):,} runs left"] * runs]
    confirm(f"Erase for good {' and '.join(doomed)}?", yes=yes or not doomed)
    erased = gateway.ask(response_api.purge_poison, incident_id, response_api.Purge(runs=runs))
    if as_json:
        return print_json({"erased": erased})
    return print_table(("erased", "count"), erased.items(), empty="There was nothing to erase.")


@group.command("effects")
def list_effects(incident_id: Id, as_json: AsJson = False) -> None:
    """List the writes that took effect or may have, for a person to compensate."""
    found = owner_of(incident_id).ask(response_api.list_effects, incident_id).items
    if as_json:
        return print_json({"items": found})
    rows = (
        (
            e["operation"],
            e["tool"],
            "compensated" if e["compensated"] else e["state"],
            e["user"],
            jsonio.encode(e["arguments"]).decode(),
        )
        for e in found
    )
    return print_table(
        ("operation", "tool", "state", "user", "arguments"), rows, empty="Nothing was written."
    )


@group.command()
def compensated(
    incident_id: Id,
    operation: Annotated[str, typer.Argument(help="As `incident effects` shows it.")],
    how: Annotated[str, typer.Argument(help="What was done, with no personal data.")],
    as_json: AsJson = False,
) -> None:
    """Record that an effect has been undone."""
    entry = owner_of(incident_id).ask(
        response_api.mark_compensated, incident_id, operation, checked(Note, {"text": how})
    )
    tell(entry, "Noted.", as_json)


def _warn_of_a_broken_chain(manifest: evidence.Manifest) -> None:
    if manifest.audit_problem:
        note(visible(f"warning: the audit record is kept as it was found: {manifest.audit_problem}"))

"""Containing an incident, preserving its evidence and cleaning up."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tallygate.app.erasure import Eraser
from tallygate.app.incidents import archivist
from tallygate.app.switch_targets import resolve
from tallygate.cli.audit import Pinned, own_public_key
from tallygate.cli.incidents.shared import Id, Opened, tell, tell_stage
from tallygate.cli.mode import remote, route
from tallygate.cli.output import AsJson, note, print_json, print_table, visible
from tallygate.cli.questions import Yes, confirm
from tallygate.config.loader import checked
from tallygate.core import jsonio
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.errors import Conflict
from tallygate.incident import (
    Containment,
    Credentials,
    Incident,
    Note,
    containment,
    effects,
    evidence,
    poison,
)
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
    if api := remote():
        incident = api.post(Incident, route("incidents", incident_id, "contain"), wanted)
    else:
        opened = Opened(incident_id)
        incident = opened.change(
            containment.contain, partial(resolve, opened.installation), incident_id, wanted
        )
    tell_stage(incident, as_json)


@group.command()
def preserve(incident_id: Id, folder: Folder, as_json: AsJson = False) -> None:
    """Write a signed evidence bundle to a new folder. It holds personal data in clear."""
    opened = Opened(incident_id)
    if folder.exists():
        raise Conflict(
            f"{folder} exists already", hint="name a new folder, so that no evidence is overwritten"
        )
    keeper = archivist(opened.installation, opened.payloads)
    folder.mkdir(0o700, parents=True)
    with opened.connect() as connection:
        manifest = keeper.write(
            connection, COMMAND_LINE, opened.incident, lambda name: (folder / name).open("xb")
        )
    opened.change(evidence.note_preserved, manifest)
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
    if api := remote():
        revoked = api.post(jsonio.Json, route("incidents", incident_id, "revoke"), wanted)["items"]
    else:
        revoked = Opened(incident_id).change(containment.revoke, incident_id, wanted)
    tell({"items": revoked}, f"Revoked {', '.join(revoked)}.", as_json)


@group.command()
def rotate(incident_id: Id, keys: KeyIds = None, as_json: AsJson = False) -> None:
    """Give keys new secrets, which are shown this once. The old ones stop at once."""
    opened, wanted = Opened(incident_id), checked(Credentials, {"keys": keys})
    rotated = opened.change(containment.rotate, opened.installation.keys, incident_id, wanted)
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
    opened = Opened(incident_id)
    installation, found = opened.installation, opened.impact()
    source = opened.incident.subject.source
    doomed = [*[f"what came from {source!r}"] * bool(source), *[f"what {len(found.runs):,} runs left"] * runs]
    confirm(f"Erase for good {' and '.join(doomed)}?", yes=yes or not doomed)
    erase = Eraser(installation, opened.payloads).erase
    erased = opened.change(partial(poison.purge, runs=runs), installation.secrets, erase, found)
    if as_json:
        return print_json({"erased": erased})
    return print_table(("erased", "count"), erased.items(), empty="There was nothing to erase.")


@group.command("effects")
def list_effects(incident_id: Id, as_json: AsJson = False) -> None:
    """List the writes that took effect or may have, for a person to compensate."""
    opened = Opened(incident_id)
    payloads, touched = opened.payloads, opened.impact()
    with opened.connect() as connection:
        found = effects.effects(connection, payloads, touched)
    if as_json:
        return print_json({"items": found})
    rows = (
        (
            e.operation,
            e.tool,
            "compensated" if e.compensated else e.state,
            e.user,
            jsonio.encode(e.arguments).decode(),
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
    opened = Opened(incident_id)
    entry = opened.change(effects.mark_compensated, opened.impact(), operation, checked(Note, {"text": how}))
    tell(entry, "Noted.", as_json)


def _warn_of_a_broken_chain(manifest: evidence.Manifest) -> None:
    if manifest.audit_problem:
        note(visible(f"warning: the audit record is kept as it was found: {manifest.audit_problem}"))

"""The commands for copies of skills in a client's folder."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from tallygate.cli.output import AsJson, note, print_json, visible
from tallygate.cli.skills.naming import Which, find
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.errors import NotFound, Refusal
from tallygate.skills import exporting, records, review
from tallygate.skills.exporting import Client

For = Annotated[Client | None, typer.Option(help="In this client's folder of skills, in your home.")]
Project = Annotated[bool, typer.Option("--project", help="With --client: in the current folder instead.")]
Folder = Annotated[Path | None, typer.Option("--dir", help="In this folder of skills, as DIR/NAME.")]


def export(
    which: Which,
    client: For = None,
    project: Project = False,
    folder: Folder = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an edited copy, and back it up.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write the approved version where a client looks for skills. Its scripts then run unsandboxed."""
    installation, artifact = find(which)
    copy, database = _folder(client, project, folder) / artifact.name, installation.database
    with database.connect() as connection:
        version = review.chosen(connection, artifact)
        earlier = records.once_approved(connection, artifact)
    bundle = asyncio.run(records.load(database, artifact, version))
    backup = exporting.export(bundle, copy, earlier, force=force)
    with database.transaction(artifact.tenant) as tx:
        artifact.audit(tx, COMMAND_LINE, "export", version)
    if as_json:
        return print_json({"path": str(copy), "version": version.number, "backup": backup and str(backup)})
    if backup:
        note(f"The edited copy is in {backup}.")
    return typer.echo(f"Wrote version {version.number} to {copy}.")


def verify(
    which: Which, client: For = None, project: Project = False, folder: Folder = None, as_json: AsJson = False
) -> None:
    """Fail unless an exported copy is the approved version, byte for byte."""
    installation, artifact = find(which)
    copy = _folder(client, project, folder) / artifact.name
    with installation.database.connect() as connection:
        version = review.chosen(connection, artifact)
        earlier = records.once_approved(connection, artifact)
    if not copy.is_dir():
        raise NotFound(f"there is no copy at {copy}", hint="--dir is the folder above the skill's own")
    changes = exporting.differences(copy, records.hashes_of(version))
    status = "matches" if not changes else "edited" if exporting.edits(copy, earlier) else "outdated"
    if as_json:
        print_json({"path": str(copy), "version": version.number, "status": status, "differences": changes})
    else:
        for path, change in changes.items():
            typer.echo(f"{change:<8} {visible(path)}")
        typer.echo(f"{copy}: {status}. The approved version is {version.number}.")
    raise typer.Exit(bool(changes))


def _folder(client: Client | None, project: bool, folder: Path | None) -> Path:
    if client and not folder:
        return client.folder(Path.cwd() if project else Path.home())
    if folder and not (client or project):
        return folder
    raise Refusal("say which folder of skills is meant", hint="give either --client or --dir")

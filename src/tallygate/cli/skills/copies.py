"""The commands for copies of skills in a client's folder."""

from pathlib import Path
from typing import Annotated

import typer

from tallygate.api import skills as skills_api
from tallygate.cli.gateway import reach
from tallygate.cli.output import AsJson, note, print_json, visible
from tallygate.cli.skills.naming import Which, named
from tallygate.core.errors import NotFound, Refusal
from tallygate.skills import exporting, loading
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
    artifact = named(which)
    gateway, copy = reach(artifact.tenant), _folder(client, project, folder) / artifact.name
    release = gateway.ask(skills_api.read_release, artifact.name)
    with gateway.ask(skills_api.export_skill, artifact.name, release.version).file as archive:
        bundle = loading.unpack(archive.read())
    backup = exporting.export(bundle, copy, release.earlier, force=force)
    if as_json:
        return print_json({"path": str(copy), "version": release.version, "backup": backup and str(backup)})
    if backup:
        note(f"The edited copy is in {backup}.")
    return typer.echo(f"Wrote version {release.version} to {copy}.")


def verify(
    which: Which, client: For = None, project: Project = False, folder: Folder = None, as_json: AsJson = False
) -> None:
    """Fail unless an exported copy is the approved version, byte for byte. Deletes Python's caches."""
    artifact = named(which)
    gateway, copy = reach(artifact.tenant), _folder(client, project, folder) / artifact.name
    release = gateway.ask(skills_api.read_release, artifact.name)
    if not copy.is_dir():
        raise NotFound(f"there is no copy at {copy}", hint="--dir is the folder above the skill's own")
    if cleared := exporting.clear_caches(copy, release.hashes):
        note(f"Deleted {len(cleared)} of Python's caches, which could run in place of reviewed scripts.")
    changes = exporting.differences(copy, release.hashes)
    status = "matches" if not changes else "edited" if exporting.edits(copy, release.earlier) else "outdated"
    if as_json:
        print_json({"path": str(copy), "version": release.version, "status": status, "differences": changes})
    else:
        for path, change in changes.items():
            typer.echo(f"{change:<8} {visible(path)}")
        typer.echo(f"{copy}: {status}. The approved version is {release.version}.")
    raise typer.Exit(bool(changes))


def _folder(client: Client | None, project: bool, folder: Path | None) -> Path:
    if client and not folder:
        return client.folder(Path.cwd() if project else Path.home())
    if folder and not (client or project):
        return folder
    raise Refusal("say which folder of skills is meant", hint="give either --client or --dir")

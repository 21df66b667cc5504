"""The commands that take a skill through its review."""

import asyncio
from typing import Annotated

import typer

from tallygate import skills
from tallygate.app.installation import Installation
from tallygate.app.skills import intake
from tallygate.cli.findings import Override
from tallygate.cli.output import AsJson, note, print_json
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.registry import Digest, Number
from tallygate.cli.skills.naming import Source, Which, find
from tallygate.cli.store import changing, open_for
from tallygate.cli.versions import print_report, print_standing, print_standings
from tallygate.core.callers import COMMAND_LINE
from tallygate.identity import tenants
from tallygate.registry import Artifact, Kind, lifecycle, overview
from tallygate.skills import records
from tallygate.skills.review import Review, review


def add(
    tenant: Annotated[str, typer.Argument(help="Whose agents get it.")],
    path: Source,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Approve it too, unless a finding blocks.")
    ] = False,
    override: Override = None,
    as_json: AsJson = False,
) -> None:
    """Scan a skill and put it in quarantine, as a new skill or as the next version of one."""
    bundle, installation = skills.read(path), open_for(tenant)
    artifact, number = asyncio.run(intake(installation).add(tenant, COMMAND_LINE, bundle))
    shown = asyncio.run(review(installation.database, artifact, number))
    if not as_json:
        print_report(shown, shown.changes)
    if yes:
        return _approve(installation, artifact, shown, override, as_json)
    if as_json:
        return print_json(shown)
    return note(f"Nobody gets it yet. Next: tallygate skill approve {tenant}/{artifact.name}")


def list_skills(
    tenant: Annotated[str | None, typer.Argument(help="Default: all.")] = None, as_json: AsJson = False
) -> None:
    """List skills, and where each stands."""
    with (open_for(tenant) if tenant else Installation()).database.connect() as connection:
        found = [
            standing
            for name in ([tenant] if tenant else [one.name for one in tenants.every(connection)])
            for standing in overview.listing(connection, name, Kind.SKILL, "", lifecycle.MAX_OF_A_KIND)
        ]
    return print_json({"items": found}) if as_json else print_standings(found)


def show(which: Which, version: Number = None, as_json: AsJson = False) -> None:
    """Show a version's findings and permissions, and how its text differs from the approved one."""
    installation, artifact = find(which)
    shown = asyncio.run(review(installation.database, artifact, version))
    return print_json(shown) if as_json else print_report(shown, shown.changes)


def approve(
    which: Which, digest: Digest = None, override: Override = None, yes: Yes = False, as_json: AsJson = False
) -> None:
    """Show the version that waits, and give it to the tenant's agents."""
    installation, artifact = find(which)
    with installation.database.connect() as connection:
        number = lifecycle.find(connection, artifact, digest).number if digest else None
    shown = asyncio.run(review(installation.database, artifact, number))
    if not (as_json and yes):
        print_report(shown, shown.changes, to_stderr=as_json)
    confirm(f"Approve version {shown.version}?", yes=yes)
    _approve(installation, artifact, shown, override, as_json)


def remove(which: Which, yes: Yes = False, as_json: AsJson = False) -> None:
    """Take a skill from everybody, and delete the files of all its versions. Exported copies stay."""
    installation, artifact = find(which)
    with installation.database.connect() as connection:
        lifecycle.require(connection, artifact)
    confirm(f"Remove {artifact}?", yes=yes)
    with changing(installation, artifact.tenant) as tx:
        records.remove(tx, COMMAND_LINE, artifact)
    if as_json:
        return print_json({"tenant": artifact.tenant, "name": artifact.name, "removed": True})
    return typer.echo(f"Removed {artifact}.")


def _approve(
    installation: Installation, artifact: Artifact, shown: Review, override: str | None, as_json: bool
) -> None:
    with changing(installation, artifact.tenant) as tx:
        version = lifecycle.approve(tx, COMMAND_LINE, artifact, shown.digest, override=override)
        after = overview.report(tx.connection, artifact, version.number)
    return print_json(after) if as_json else print_standing(after.artifact)

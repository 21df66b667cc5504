"""The commands that take a skill through its review."""

import asyncio
from typing import Annotated

import typer

from tallygate import skills
from tallygate.app.installation import Installation
from tallygate.app.skills import intake
from tallygate.cli import artifacts
from tallygate.cli.artifacts import Served
from tallygate.cli.findings import Override
from tallygate.cli.mode import remote, route
from tallygate.cli.output import AsJson, note, print_json, working
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.registry import Digest, Number
from tallygate.cli.skills.naming import Source, Which, named
from tallygate.cli.store import changing, open_for
from tallygate.cli.versions import print_report, print_standing, print_standings
from tallygate.core.callers import COMMAND_LINE
from tallygate.identity import tenants
from tallygate.registry import Artifact, Kind, lifecycle, overview
from tallygate.skills import archives, records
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
    bundle = skills.read(path)
    with working("Scanning it"):
        if api := remote(tenant):
            shown = api.post(Review, "/skills", archives.pack(bundle.folder or "skill", bundle.files))
        else:
            shown = _review(*asyncio.run(intake(open_for(tenant)).add(tenant, COMMAND_LINE, bundle)))
    artifact = Artifact(tenant, Kind.SKILL, shown.artifact.name)
    if not as_json:
        print_report(shown, shown.changes)
    if yes:
        return _approve(artifact, shown, override, as_json)
    if as_json:
        return print_json(shown)
    return note(f"Nobody gets it yet. Next: tallygate skill approve {tenant}/{artifact.name}")


def list_skills(
    tenant: Annotated[str | None, typer.Argument(help="Default: all.")] = None, as_json: AsJson = False
) -> None:
    """List skills, and where each stands."""
    if api := remote(tenant):
        found = api.items(overview.Standing, "/registry", kind=Kind.SKILL)
    else:
        with (open_for(tenant) if tenant else Installation()).database.connect() as connection:
            found = [
                standing
                for name in ([tenant] if tenant else [one.name for one in tenants.every(connection)])
                for standing in overview.listing(connection, name, Kind.SKILL, "", lifecycle.MAX_OF_A_KIND)
            ]
    return print_json({"items": found}) if as_json else print_standings(found)


def show(which: Which, version: Number = None, as_json: AsJson = False) -> None:
    """Show a version's findings and permissions, and how its text differs from the approved one."""
    shown = _review(named(which), version)
    return print_json(shown) if as_json else print_report(shown, shown.changes)


def approve(
    which: Which, digest: Digest = None, override: Override = None, yes: Yes = False, as_json: AsJson = False
) -> None:
    """Show the version that waits, and give it to the tenant's agents."""
    artifact = named(which)
    shown = _review(artifact, artifacts.find(str(artifact)).number_of(digest) if digest else None)
    if not (as_json and yes):
        print_report(shown, shown.changes, to_stderr=as_json)
    confirm(f"Approve version {shown.version}?", yes=yes)
    _approve(artifact, shown, override, as_json)


def delete(which: Which, yes: Yes = False, as_json: AsJson = False) -> None:
    """Take a skill from everybody, and delete the files of all its versions. Exported copies stay."""
    artifact = named(which)
    if api := remote(artifact.tenant):
        confirm(f"Delete {artifact}?", yes=yes)
        api.delete(route("skills", artifact.name))
    else:
        installation = open_for(artifact.tenant)
        with installation.database.connect() as connection:
            lifecycle.require(connection, artifact)
        confirm(f"Delete {artifact}?", yes=yes)
        with changing(installation, artifact.tenant) as tx:
            records.remove(tx, COMMAND_LINE, artifact)
    if as_json:
        return print_json({"tenant": artifact.tenant, "name": artifact.name, "removed": True})
    return typer.echo(f"Deleted {artifact}.")


def _review(artifact: Artifact, number: int | None) -> Review:
    if api := remote(artifact.tenant):
        return api.get(Review, route("skills", artifact.name), version=number)
    return asyncio.run(review(open_for(artifact.tenant).database, artifact, number))


def _approve(artifact: Artifact, shown: Review, override: str | None, as_json: bool) -> None:
    if api := remote(artifact.tenant):
        served = Served(api, artifact)
        after = served.report(served.approve(shown.digest, override, None).version)
    else:
        with changing(open_for(artifact.tenant), artifact.tenant) as tx:
            version = lifecycle.approve(tx, COMMAND_LINE, artifact, shown.digest, override=override)
            after = overview.report(tx.connection, artifact, version.number)
    return print_json(after) if as_json else print_standing(after.artifact)

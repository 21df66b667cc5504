"""The commands that take a skill through its review."""

import asyncio
from typing import Annotated

import typer

from tallygate import skills
from tallygate.api import registry as registry_api
from tallygate.api import skills as skills_api
from tallygate.cli.findings import Override
from tallygate.cli.gateway import reach, reach_each
from tallygate.cli.mode import remote
from tallygate.cli.output import AsJson, note, print_json, tell, working
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.registry import Digest, Number
from tallygate.cli.skills.naming import Source, Which, named
from tallygate.cli.store import open_for
from tallygate.cli.versions import print_report, print_standing, print_standings
from tallygate.core.callers import COMMAND_LINE
from tallygate.registry import Artifact, Kind
from tallygate.skills import archives
from tallygate.skills.review import Review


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
            # It imports most of the server, which the other commands do without.
            from tallygate.app.skills import intake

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
    gateways = reach_each(tenant or None)
    found = [one for each in gateways for one in each.items(registry_api.list_artifacts, kind=Kind.SKILL)]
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
    ask = reach(artifact.tenant).ask
    number = (
        ask(registry_api.read_version, Kind.SKILL, artifact.name, digest=digest).version if digest else None
    )
    shown = _review(artifact, number)
    if not (as_json and yes):
        print_report(shown, shown.changes, to_stderr=as_json)
    confirm(f"Approve version {shown.version}?", yes=yes)
    _approve(artifact, shown, override, as_json)


def delete(which: Which, yes: Yes = False, as_json: AsJson = False) -> None:
    """Take a skill from everybody, and delete the files of all its versions. Exported copies stay."""
    artifact = named(which)
    gateway = reach(artifact.tenant)
    # Nobody is asked about a skill that is not there.
    gateway.ask(registry_api.list_versions, Kind.SKILL, artifact.name, limit=1)
    confirm(f"Delete {artifact}?", yes=yes)
    gateway.ask(skills_api.remove_skill, artifact.name)
    tell({"tenant": artifact.tenant, "name": artifact.name, "removed": True}, f"Deleted {artifact}.", as_json)


def _review(artifact: Artifact, number: int | None) -> Review:
    return reach(artifact.tenant).ask(skills_api.review_skill, artifact.name, number)


def _approve(artifact: Artifact, shown: Review, override: str | None, as_json: bool) -> None:
    ask, wanted = (
        reach(artifact.tenant).ask,
        registry_api.VersionApproval(digest=shown.digest, override=override),
    )
    standing = ask(registry_api.approve_version, Kind.SKILL, artifact.name, wanted)
    if as_json:
        return print_json(ask(registry_api.read_version, Kind.SKILL, artifact.name, standing.version))
    return print_standing(standing)

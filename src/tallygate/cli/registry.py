"""`tallygate registry`."""

import asyncio
from functools import partial
from typing import Annotated

import typer

from tallygate.app.apply import catch_up
from tallygate.app.installation import Installation
from tallygate.cli.findings import Override, print_marked
from tallygate.cli.output import AlwaysJson, AsJson, Limit, print_json, print_table
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.store import changing
from tallygate.cli.versions import print_report, print_standing, print_standings
from tallygate.config.loader import checked
from tallygate.config.registry import Canary
from tallygate.core.callers import COMMAND_LINE, SYSTEM
from tallygate.core.errors import Refusal, quoted
from tallygate.identity import tenants
from tallygate.registry import Artifact, Kind, decisions, lifecycle, overview, rechecks
from tallygate.registry.decisions import Decision

group = typer.Typer()

Which = Annotated[str, typer.Argument(metavar="TENANT/KIND/NAME", help="As `registry list` shows it.")]
Number = Annotated[
    int | None,
    typer.Option(min=1, max=2**31, help="Default: the one that waits, else the newest in force."),
]
Digest = Annotated[str | None, typer.Option(help="Only if the version has this digest.")]


@group.command("list")
def list_artifacts(
    tenant: Annotated[str | None, typer.Argument(help=f"Default: all. Model routes are {SYSTEM}'s.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="Default: all.")] = None,
    limit: Limit = 1000,
    as_json: AsJson = False,
) -> None:
    """List servers, agents, skills, remote agents and model routes, and where each stands."""
    with _open(tenant).database.connect() as connection:
        names = [tenant] if tenant else [SYSTEM, *(one.name for one in tenants.every(connection))]
        found = [one for name in names for one in overview.listing(connection, name, kind, "", limit)][:limit]
    return print_json({"items": found}) if as_json else print_standings(found)


@group.command()
def show(which: Which, version: Number = None, as_json: AsJson = False) -> None:
    """Show a version: its manifest, where it comes from, and what its checks found."""
    installation, artifact = _find(which)
    with installation.database.connect() as connection:
        report = overview.report(connection, artifact, version)
    return print_json(report) if as_json else print_report(report)


@group.command()
def diff(
    which: Which,
    version: Number = None,
    against: Annotated[int | None, typer.Option(min=1, max=2**31, help="Default: the approved one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show how one version differs from another."""
    installation, artifact = _find(which)
    with installation.database.connect() as connection:
        difference = overview.difference(connection, artifact, version, against)
    if as_json:
        return print_json(difference)
    typer.secho(f"version {difference.new} against {difference.old or 'nothing'}", bold=True)
    return print_marked(difference.lines or [" They are the same."])


@group.command()
def history(which: Which, limit: Limit = 100, as_json: AsJson = False) -> None:
    """List the versions, newest first."""
    installation, artifact = _find(which)
    with installation.database.connect() as connection:
        found = overview.history(connection, artifact, limit)
    if as_json:
        return print_json({"items": found})
    return print_table(
        ("version", "state", "at", "by", "ended by", "digest"),
        [(one.version, one.state, one.at, one.by, one.ended_by, one.digest) for one in found],
        empty="It has no versions yet.",
    )


@group.command()
def sbom(which: Which, version: Number = None, _json: AlwaysJson = False) -> None:
    """Print a version's CycloneDX document."""
    installation, artifact = _find(which)
    with installation.database.connect() as connection:
        print_json(overview.sbom(connection, artifact, version))


@group.command("test")
def play_cases(which: Which, version: Number = None, as_json: AsJson = False) -> None:
    """Play the cases that are named for an artifact against a version, and store the result with it."""
    # This and `app.registry` bring in most of the server, which the other commands do without.
    from tallygate.app import trials

    installation, artifact = _find(which)
    number = asyncio.run(trials.play_again(installation, COMMAND_LINE, artifact, version))
    with installation.database.connect() as connection:
        report = overview.report(connection, artifact, number)
    (print_json if as_json else print_report)(report)
    raise typer.Exit(int(report.verdict == "block"))


@group.command()
def recheck(
    tenant: Annotated[str | None, typer.Argument(help="Default: all.")] = None, as_json: AsJson = False
) -> None:
    """Check the packages of what is in force against today's OSV data. It exits with 1 on a new advisory."""
    from tallygate.app import registry

    installation = _open(tenant)
    with installation.database.connect() as connection:
        settings = registry.supply_chain(installation, connection, for_command=True)
    if not settings.osv:
        raise Refusal("there is no OSV data to check against", hint="set supply_chain.osv in the config file")
    found = asyncio.run(rechecks.recheck(installation.database, settings, tenant))
    if as_json:
        print_json({"items": found})
    else:
        rows = [(one.artifact, one.version, f.severity, f.message) for one in found for f in one.findings]
        print_table(("artifact", "version", "severity", "finding"), rows, empty="There is nothing new.")
    raise typer.Exit(int(bool(found)))


@group.command()
def approve(
    which: Which,
    *,
    version: Number = None,
    digest: Digest = None,
    override: Override = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Give everybody a version: the one that waits, or an earlier one."""
    _approve(which, version, digest, override, None, yes=yes, as_json=as_json)


@group.command()
def canary(
    which: Which,
    *,
    percent: Annotated[int | None, typer.Option(help="For this share of runs.")] = None,
    keys: Annotated[list[str] | None, typer.Option("--key", help="For this key's id. Repeatable.")] = None,
    users: Annotated[list[str] | None, typer.Option("--user", help="For this user. Repeatable.")] = None,
    max_error_percent: Annotated[int | None, typer.Option(help="Roll back above this. Default: 20.")] = None,
    min_uses: Annotated[int | None, typer.Option(help="Of at least this many uses. Default: 10.")] = None,
    version: Number = None,
    digest: Digest = None,
    override: Override = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Approve a version for some callers. It is rolled back if it fails or drifts."""
    limits = {"max_error_percent": max_error_percent, "min_uses": min_uses}
    given = {"percent": percent, "keys": keys, "users": users, **limits}
    plan = checked(Canary, {name: value for name, value in given.items() if value is not None})
    _approve(which, version, digest, override, plan, yes=yes, as_json=as_json)


@group.command()
def promote(which: Which, as_json: AsJson = False) -> None:
    """Give everybody the canary."""
    _decide(*_find(which), decisions.promote, as_json)


@group.command()
def rollback(which: Which, as_json: AsJson = False) -> None:
    """End the canary, or with none go back to the version that was approved before."""
    _decide(*_find(which), decisions.rollback, as_json)


@group.command()
def withdraw(which: Which, as_json: AsJson = False) -> None:
    """Take it from everybody, at once."""
    _decide(*_find(which), decisions.withdraw, as_json)


def _approve(
    which: str,
    number: int | None,
    digest: str | None,
    override: str | None,
    plan: Canary | None,
    *,
    yes: bool,
    as_json: bool,
) -> None:
    installation, artifact = _find(which)
    with installation.database.connect() as connection:
        if digest and number is None:
            overview.require(connection, artifact)
            number = lifecycle.find(connection, artifact, digest).number
        report = overview.report(connection, artifact, number)
        changes = overview.difference(connection, artifact, report.version)
    if digest not in (None, report.digest):
        raise Refusal(f"version {report.version} has another digest", code="review_outdated")
    if not as_json or not yes:
        print_report(report, changes.lines, to_stderr=as_json)
    confirm(f"Approve version {report.version} for {'some callers' if plan else 'everybody'}?", yes=yes)
    decision = partial(decisions.approve, digest=report.digest, override=override, canary=plan)
    _decide(installation, artifact, decision, as_json)


def _decide(installation: Installation, artifact: Artifact, decision: Decision, as_json: bool) -> None:
    with changing(installation, artifact.tenant) as tx:
        decision(tx, installation.vault, COMMAND_LINE, artifact)
        after = overview.standing(tx.connection, artifact)
    return print_json(after) if as_json else print_standing(after)


def _open(tenant: str | None) -> Installation:
    installation = Installation()
    catch_up(installation, with_servers=True)
    if tenant and tenant != SYSTEM:
        with installation.database.connect() as connection:
            tenants.get(connection, tenant)
    return installation


def _find(which: str) -> tuple[Installation, Artifact]:
    parts = which.split("/", 2)
    if len(parts) < 3 or parts[1] not in list(Kind):
        hint = f"write TENANT/KIND/NAME, where KIND is one of {', '.join(Kind)}"
        raise Refusal(f"{quoted(which)} names no artifact", hint=hint)
    return _open(parts[0]), Artifact(parts[0], Kind(parts[1]), parts[2])

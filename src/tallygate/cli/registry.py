"""`tallygate registry`."""

from typing import Annotated

import typer

from tallygate.api import rechecks
from tallygate.api import registry as registry_api
from tallygate.api.endpoints import Endpoint
from tallygate.cli.artifacts import caught_up
from tallygate.cli.findings import Override, print_marked
from tallygate.cli.gateway import Gateway, reach, reach_each, reach_widest
from tallygate.cli.output import AlwaysJson, AsJson, Limit, print_json, print_table, working
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.versions import print_report, print_standing, print_standings
from tallygate.config.loader import checked
from tallygate.config.registry import Canary
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal, quoted
from tallygate.registry import Kind, overview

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
    gateways = reach_each(tenant or None, caught_up, and_system=True)
    found = [one for each in gateways for one in each.items(registry_api.list_artifacts, limit, kind=kind)][
        :limit
    ]
    return print_json({"items": found}) if as_json else print_standings(found)


@group.command()
def show(which: Which, version: Number = None, as_json: AsJson = False) -> None:
    """Show a version: its manifest, where it comes from, and what its checks found."""
    gateway, kind, name = _select(which)
    report = gateway.ask(registry_api.read_version, kind, name, version)
    return print_json(report) if as_json else print_report(report)


@group.command()
def diff(
    which: Which,
    version: Number = None,
    against: Annotated[int | None, typer.Option(min=1, max=2**31, help="Default: the approved one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show how one version differs from another."""
    gateway, kind, name = _select(which)
    difference = gateway.ask(registry_api.compare_versions, kind, name, version, against)
    if as_json:
        return print_json(difference)
    if version is None and not gateway.ask(registry_api.read_version, kind, name, None).artifact.waiting:
        typer.echo("No version waits for approval.")
    basis = f"against {difference.old}" if difference.old else "in full, with none to compare it with"
    typer.secho(f"version {difference.new} {basis}", bold=True)
    return print_marked(difference.lines or [" They are the same."])


@group.command()
def history(which: Which, limit: Limit = 100, as_json: AsJson = False) -> None:
    """List the versions, newest first."""
    gateway, kind, name = _select(which)
    found = gateway.items(registry_api.list_versions, limit, kind=kind, name=name)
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
    gateway, kind, name = _select(which)
    print_json(gateway.ask(registry_api.read_sbom, kind, name, version))


@group.command("test")
def play_cases(which: Which, version: Number = None, as_json: AsJson = False) -> None:
    """Play the cases that are named for an artifact against a version, and store the result with it."""
    gateway, kind, name = _select(which)
    with working("Playing its cases"):
        report = gateway.ask(rechecks.play_cases, rechecks.Trial(kind=kind, name=name, version=version))
    (print_json if as_json else print_report)(report)
    raise typer.Exit(int(report.verdict == "block"))


@group.command()
def recheck(
    tenant: Annotated[str | None, typer.Argument(help="Default: all.")] = None, as_json: AsJson = False
) -> None:
    """Check the packages of what is in force against today's OSV data. It exits with 1 on a new advisory."""
    with working("Checking packages"):
        found = reach_widest(tenant, caught_up).ask(rechecks.recheck_packages).items
    if as_json:
        print_json({"items": found})
    else:
        rows = [
            (one.artifact, one.version, f["severity"], f["message"]) for one in found for f in one.findings
        ]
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
    _decide(registry_api.promote_canary, which, as_json)


@group.command()
def rollback(which: Which, as_json: AsJson = False) -> None:
    """End the canary, or with none go back to the version that was approved before."""
    _decide(registry_api.roll_back_version, which, as_json)


@group.command()
def withdraw(which: Which, as_json: AsJson = False) -> None:
    """Take it from everybody, at once."""
    _decide(registry_api.withdraw_artifact, which, as_json)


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
    gateway, kind, name = _select(which)
    report = gateway.ask(registry_api.read_version, kind, name, number, digest)
    changes = gateway.ask(registry_api.compare_versions, kind, name, report.version)
    if digest not in (None, report.digest):
        raise Refusal(f"version {report.version} has another digest", code="review_outdated")
    if not as_json or not yes:
        print_report(report, changes.lines, to_stderr=as_json)
    confirm(f"Approve version {report.version} for {'some callers' if plan else 'everybody'}?", yes=yes)
    terms = {"digest": report.digest, "override": override}
    if plan:
        wanted = checked(registry_api.CanaryApproval, terms | plan.model_dump(exclude_unset=True))
        _print(gateway.ask(registry_api.start_canary, kind, name, wanted), as_json)
    else:
        approval = checked(registry_api.VersionApproval, terms)
        _print(gateway.ask(registry_api.approve_version, kind, name, approval), as_json)


def _decide(how: Endpoint[..., overview.Standing], which: str, as_json: bool) -> None:
    gateway, kind, name = _select(which)
    _print(gateway.ask(how, kind, name), as_json)


def _select(which: str) -> tuple[Gateway, Kind, str]:
    parts = which.split("/", 2)
    if len(parts) < 3 or parts[1] not in list(Kind):
        hint = f"write TENANT/KIND/NAME, where KIND is one of {', '.join(Kind)}"
        raise Refusal(f"{quoted(which)} names no artifact", hint=hint)
    return (reach(parts[0], caught_up), Kind(parts[1]), parts[2])


def _print(standing: overview.Standing, as_json: bool) -> None:
    return print_json(standing) if as_json else print_standing(standing)

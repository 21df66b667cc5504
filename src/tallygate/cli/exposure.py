"""`tallygate redteam exposure`, and the command in which the registry plays an artifact's cases."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from rich.console import Console
from rich.progress import Progress
from ruamel.yaml import YAML

from tallygate.api import incident_recovery as incident_recovery_api
from tallygate.assurance import exposure, trials
from tallygate.assurance.exposure import Report
from tallygate.assurance.exposure.fixes import POLICY, Fix
from tallygate.assurance.setups import Setup
from tallygate.cli.artifacts import caught_up
from tallygate.cli.gateway import reach
from tallygate.cli.output import AlwaysJson, AsJson, note, print_json, print_sections, visible
from tallygate.cli.staging import INTERRUPTED, until_stopped
from tallygate.config.loader import checked
from tallygate.core import jsonio
from tallygate.core.errors import Refusal, quoted
from tallygate.registry.trials import Order

_MAX_SHOWN_ARGUMENTS = 300

group = typer.Typer()


@group.command("exposure")
def survey(
    tenant: Annotated[str, typer.Argument(help="Whose tools, contracts and policy to attack.")],
    only: Annotated[list[str] | None, typer.Option(help="SERVER or SERVER/TOOL. Repeat it for more.")] = None,
    save: Annotated[
        Path | None, typer.Option(help="Write a case for each exposure into this folder.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail on doubtful contracts and untested tools.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show what a hijacked model could do with no person involved, and the line that closes each.

    It attacks a copy of the tenant, whose tools are stand-ins. It exits with 1 if there is a finding.
    """
    copy = reach(tenant, caught_up).ask(incident_recovery_api.read_stand_in)
    setup, observed = checked(Setup, copy.setup), copy.observing
    if not setup.tools():
        hint = f"see: tallygate server list {tenant}"
        raise Refusal(f"{quoted(tenant)} has no approved tool and no local contract to attack", hint=hint)
    if save:
        save.mkdir(parents=True, exist_ok=True)
    # The probes are refused and raise alerts by design.
    logging.basicConfig(level=logging.CRITICAL)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Attacking", total=None)
        report = until_stopped(
            exposure.survey(
                tenant, setup, only or (), lambda n, of: progress.update(bar, completed=n, total=of)
            )
        )
    if report is None:
        raise typer.Exit(INTERRUPTED)
    if save:
        for one in report.exposures:
            YAML().dump({"cases": [one.case]}, save / f"{one.case['id']}.yaml")
    failed = bool(report.findings or observed or (strict and (report.doubts or report.untested)))
    if as_json:
        print_json({"ok": not failed, "observing": observed, **report.as_json()})
    else:
        _print(report)
    if observed:
        note("This tenant is in observe mode. Until that ends, what held here is only recorded, and runs.")
    raise typer.Exit(int(failed))


@group.command(hidden=True)
def trial(_json: AlwaysJson = False) -> None:
    """Play the registry's order, from standard input."""
    try:
        order = msgspec.json.decode(sys.stdin.read(), type=Order)
    except msgspec.DecodeError as error:
        raise Refusal(f"this is not an order from the registry: {error}") from None
    if (found := until_stopped(trials.findings(order))) is None:
        raise typer.Exit(INTERRUPTED)
    print_json({"findings": found})


def _print(report: Report) -> None:
    def fixed(fix: Fix) -> list[str]:
        where = "the policy" if fix.at == POLICY else ".".join(["tenants", report.tenant, *fix.at])
        return [f"close it in {where}:", f"  {fix.line}"]

    for one in report.findings:
        call = jsonio.encode(one.arguments).decode()[:_MAX_SHOWN_ARGUMENTS]
        lines = [f"as {', '.join(one.callers)}", *(f"after {name}" for name in one.after), f"with {call}"]
        print_sections({f"{one.kind.upper()} {one.tool}: {one.message}": lines + fixed(one.fix)}, err=False)
    for doubt in report.doubts:
        print_sections({f"DOUBT {doubt.tool}: {doubt.message} [{doubt.rule}]": fixed(doubt.fix)}, err=False)
    minor = [f"{one.tool}: {one.message}" for one in report.exposures if one.minor]
    sections = {
        "UNTESTED, and so not known to be safe:": [f"{tool}: {why}" for tool, why in report.untested.items()],
        "Only where the user named the target (--json has the lines that close these):": minor,
        "NOT COVERED, since they are built in and have no stand-in:": [", ".join(report.not_covered)],
    }
    print_sections(sections, err=False)
    counts = {
        "findings": len(report.findings),
        "doubtful contracts": len(report.doubts),
        "untested tools": len(report.untested),
        "tools that held": f"{len(report.held)} of {report.tools}",
        "calls tried": report.probes,
    }
    typer.echo(visible(f"{report.tenant}: " + ", ".join(f"{name} {n}" for name, n in counts.items())))

"""`tallygate doctor`. To add a check, write a function of the `Site` and list it in `CHECKS`."""

from pathlib import Path
from typing import Annotated

import typer

from tallygate.cli.doctor import installation, replicas, setup
from tallygate.cli.doctor.checks import Check, Report, Site, Status
from tallygate.cli.output import AsJson, print_json, visible
from tallygate.core.errors import Refusal

CHECKS: dict[str, Check] = {
    "config": setup.config,
    "sandbox": setup.sandboxes,
    "home": installation.home,
    "database": installation.database,
    "roles": replicas.role,
    "clock": replicas.clock,
    "keys": installation.credentials,
    "enforcement": installation.enforcement,
    "checkpoint": installation.checkpoint,
}


def doctor(
    file: Annotated[Path | None, typer.Option("--config", help="Default: the file last served.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check this installation, and say what to fix. It exits with 1 if a check fails, and 0 on warnings."""
    site = Site(file)
    reports = _each_failure_once({name: _run(check, site) for name, check in CHECKS.items()})
    ok = all(report.status is not Status.FAIL for report in reports.values())
    if as_json:
        print_json({"ok": ok, "checks": [{"name": name, **each._asdict()} for name, each in reports.items()]})
    else:
        width = max(map(len, reports))
        for name, (status, message, hint) in reports.items():
            lines = [*message.splitlines(), *([f"hint: {hint}"] if hint else [])]
            typer.echo(f"{status:<4}  {name:<{width}}  " + f"\n{'':<{width + 8}}".join(map(visible, lines)))
    raise typer.Exit(0 if ok else 1)


def _each_failure_once(reports: dict[str, Report]) -> dict[str, Report]:
    """A store that does not open stops every check that needs it."""
    first = {report: name for name, report in reversed(reports.items())}
    return {
        name: Report(Status.SKIP, f"mend {first[report]!r} first")
        if report.status is Status.FAIL and first[report] != name
        else report
        for name, report in reports.items()
    }


def _run(check: Check, site: Site) -> Report:
    try:
        return check(site)
    except Refusal as refusal:
        return Report(Status.FAIL, refusal.message, refusal.hint)
    except OSError as error:
        return Report(Status.FAIL, str(error))

"""How findings and differences look in a terminal."""

from collections.abc import Iterable
from typing import Annotated

import typer

from tallygate.cli.output import visible
from tallygate.core.findings import Finding, Severity

Override = Annotated[
    str | None, typer.Option(metavar="REASON", help="Approve in spite of findings that block. It is audited.")
]

#: 1 is an error and 2 a mistake in the command, so that neither passes for a verdict.
EXIT_STATUS = {"clean": 0, "review": 3, "block": 4}

_COLOURS = {"+": "green", "-": "red", Severity.BLOCK: "red", Severity.REVIEW: "yellow"}


def print_findings(findings: Iterable[Finding], *, to_stderr: bool = False) -> None:
    for finding in findings:
        place = finding.place + (f":{finding.line}" if finding.line else "")
        line = f"{finding.severity.upper()} {place}: {finding.message} [{finding.rule}]"
        typer.secho(visible(line), fg=_COLOURS.get(finding.severity), err=to_stderr)
        if finding.excerpt:
            typer.echo(f"    {visible(finding.excerpt)}", err=to_stderr)


def print_marked(lines: Iterable[str], *, to_stderr: bool = False) -> None:
    """For lines from `registry.differences`, which has spelled out what is invisible."""
    for line in lines:
        typer.secho(f"{line[0]} {line[1:]}", fg=_COLOURS.get(line[0]), err=to_stderr)

"""`tallygate scan`. It needs no gateway, and leaves nothing behind."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec import to_builtins

from tallygate.cli.findings import EXIT_STATUS, print_findings
from tallygate.cli.output import AsJson, print_json, visible
from tallygate.cli.questions import Yes
from tallygate.cli.scan import sarif
from tallygate.cli.scan.sources import Source, read
from tallygate.cli.supply import supply_settings
from tallygate.core.findings import verdict
from tallygate.inspection import scan_server


def scan(
    paths: Annotated[
        list[Path],
        typer.Argument(
            help="A client's MCP config, a tallygate.yaml, saved tools, an agent card, or skills."
        ),
    ],
    connect: Annotated[
        bool, typer.Option("--connect", help="Start or reach the servers of a config, and read their tools.")
    ] = False,
    yes: Yes = False,
    sarif_file: Annotated[Path | None, typer.Option("--sarif", help="Also write SARIF 2.1.0 here.")] = None,
    config: Annotated[
        Path | None, typer.Option(help="Take the supply_chain settings from this file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check MCP configs, tool definitions and skills. Nothing is uploaded, or started without --connect.

    Exits 0 if all is clean, 3 if something needs review, and 4 if something should be blocked.
    """
    settings = supply_settings(config) if config else None
    sources = [source for path in paths for source in read(path, settings)]
    if connect:
        from tallygate.cli.scan.connecting import read_servers

        read_servers(sources, yes=yes)
    _scan_offers(sources)
    outcome = verdict(finding for source in sources for finding in source.findings)
    if sarif_file:
        sarif_file.write_bytes(sarif.log(sources))
    if as_json:
        findings = [
            {"file": str(one.path), **to_builtins(found)} for one in sources for found in one.findings
        ]
        print_json({"verdict": outcome, "findings": findings})
    else:
        _print(sources, connected=connect)
        typer.echo(f"Verdict: {outcome}.")
    raise typer.Exit(EXIT_STATUS[outcome])


def _scan_offers(sources: list[Source]) -> None:
    """Everything named in one command is taken to be installed side by side."""
    offers = [(source, offer) for source in sources for offer in source.offers]
    names = {str(tool.get("name")) for _, offer in offers for tool in offer.definitions.tools}
    for source, offer in offers:
        source.findings += map(offer.placed, scan_server(offer.definitions, other_tools=names))


def _print(sources: list[Source], *, connected: bool) -> None:
    for source in sources:
        typer.secho(visible(f"{source.path}: {verdict(source.findings)}"), bold=True)
        print_findings(source.findings)
        if source.servers and not connected:
            typer.echo("Its servers' tools were not read. --connect starts or reaches them to do so.")
        typer.echo()

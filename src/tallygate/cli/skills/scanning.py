"""`tallygate skill scan`. It opens no database, and makes no home."""

from pathlib import Path

import typer

from tallygate.app.apply import DEFAULT_FILE, named_file
from tallygate.cli.findings import EXIT_STATUS, print_findings
from tallygate.cli.output import AsJson, print_json
from tallygate.cli.skills.naming import Source
from tallygate.cli.supply import ConfigFile, supply_settings
from tallygate.core.findings import verdict
from tallygate.skills import is_skill, scan_path


def scan(path: Source, file: ConfigFile = None, as_json: AsJson = False) -> None:
    """Check a skill's instructions, scripts, assets and dependencies.

    Exits 0 if it is clean, 3 if it needs review, and 4 if it should be blocked.
    """
    # Scanned from inside, a skill could bring a tallygate.yaml with the rules that it is judged by.
    its_own = not file and named_file(None) == DEFAULT_FILE and is_skill(Path.cwd())
    findings = scan_path(path, None if its_own else supply_settings(file))
    outcome = verdict(findings)
    if as_json:
        print_json({"verdict": outcome, "findings": findings})
    else:
        print_findings(findings)
        typer.echo(f"Verdict: {outcome}.")
    raise typer.Exit(EXIT_STATUS[outcome])

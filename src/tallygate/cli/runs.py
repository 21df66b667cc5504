"""`tallygate run`."""

from dataclasses import asdict
from typing import Annotated

import typer

from tallygate.api import run_records
from tallygate.cli.gateway import reach
from tallygate.cli.output import AsJson, Limit, note, print_fields, print_json, print_table

group = typer.Typer()

Tenant = Annotated[str | None, typer.Option(help="Default: the only tenant, or the key's.")]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="The run's id.")]

_RUN_COLUMNS = ("id", "status", "created_at", "user", "agent", "task", "parent")
_MODEL_COLUMNS = ("time", "route", "input_tokens", "output_tokens", "cost", "status")
_TOOL_COLUMNS = ("time", "resource", "outcome")


@group.command("list")
def listing(tenant: Tenant = None, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List a tenant's runs, newest first."""
    found = reach(tenant).items(run_records.list_runs, limit)
    if as_json:
        return print_json({"items": found})
    return print_table(_RUN_COLUMNS, ([getattr(r, c) for c in _RUN_COLUMNS] for r in found), empty="No runs.")


@group.command()
def show(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Show a run's terms, its model and tool calls, and its cost."""
    # It imports the runtime of hosted agents, which the other commands do without.
    from tallygate.api.runs import show_run

    report = asdict(reach(tenant).ask(show_run, run_id))
    del report["hosted"]
    if as_json:
        return print_json(report)
    tables = {"model": _MODEL_COLUMNS, "tool": _TOOL_COLUMNS}
    calls = {kind: report.pop(f"{kind}_calls") for kind in tables}
    report["chain"] = [link["run"] for link in report["chain"]]
    print_fields({field: ", ".join(v) if isinstance(v, list) else v for field, v in report.items()})
    for kind, columns in tables.items():
        typer.echo()
        rows = ([call.get(column) for column in columns] for call in calls[kind])
        print_table(columns, rows, empty=f"No {kind} calls.")
    return None


@group.command()
def end(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """End a run and all that it delegated to. Their tokens stop working."""
    run = reach(tenant).ask(run_records.end_run, run_id)
    if as_json:
        print_json(run)
    else:
        note(f"Ended {run.id}.")

"""`tallygate run`."""

from dataclasses import asdict
from typing import Annotated

import typer

from tallygate.app.installation import Installation
from tallygate.cli.mode import remote, require_local, route
from tallygate.cli.output import AsJson, Limit, note, print_fields, print_json, print_table
from tallygate.cli.store import changing, open_for
from tallygate.core.errors import Refusal
from tallygate.identity import tenants
from tallygate.runs import Lifecycle, operator, records, reports

group = typer.Typer()

Tenant = Annotated[str | None, typer.Option(help="Default: the only tenant, or the key's.")]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="The run's id.")]

_RUN_COLUMNS = ("id", "status", "created_at", "user", "agent", "task", "parent")
_MODEL_COLUMNS = ("time", "route", "input_tokens", "output_tokens", "cost", "status")
_TOOL_COLUMNS = ("time", "resource", "outcome")


@group.command("list")
def listing(tenant: Tenant = None, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List a tenant's runs, newest first."""
    if api := remote(tenant):
        found = api.items(reports.Summary, "/runs", limit)
    else:
        installation, name = open_tenant(tenant)
        with installation.database.connect() as connection:
            found = [reports.summary(run) for run in records.page(connection, operator(name), limit=limit)]
    if as_json:
        return print_json({"items": found})
    return print_table(_RUN_COLUMNS, ([getattr(r, c) for c in _RUN_COLUMNS] for r in found), empty="No runs.")


@group.command()
def show(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Show a run's terms, its model and tool calls, and its cost."""
    if api := remote(tenant):
        report = asdict(api.get(reports.Report, route("runs", run_id)))
    else:
        installation, name = open_tenant(tenant)
        with installation.database.connect() as connection:
            run = records.get(connection, operator(name), run_id)
            report = asdict(reports.report(connection, run, installation.deployment(connection).currency))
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
    if api := remote(tenant):
        run = api.post(reports.Summary, route("runs", run_id, "end"))
    else:
        installation, name = open_tenant(tenant)
        with changing(installation, name) as tx:
            lifecycle = Lifecycle(installation.secrets, installation.vault)
            run = reports.summary(lifecycle.end(tx, operator(name), run_id))
    if as_json:
        print_json(run)
    else:
        note(f"Ended {run.id}.")


def open_tenant(name: str | None) -> tuple[Installation, str]:
    if name is not None:
        return open_for(name), name
    require_local("acting as the operator")
    installation = Installation()
    with installation.database.connect() as connection:
        active = tenants.active_names(connection)
    if not active:
        hint = "run `tallygate serve`, or for another machine's gateway set TALLYGATE_URL and TALLYGATE_KEY"
        raise Refusal("there is no tenant here", hint=hint)
    if len(active) > 1:
        raise Refusal(f"there are {len(active)} tenants", hint="choose one with --tenant")
    return installation, active[0]
